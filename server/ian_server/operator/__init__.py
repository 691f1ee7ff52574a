"""Commands that an operator runs beside a server, in either mode."""
