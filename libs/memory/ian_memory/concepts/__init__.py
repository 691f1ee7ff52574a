"""Which concepts a chain holds, and which of them go together."""
