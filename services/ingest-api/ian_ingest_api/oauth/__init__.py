"""OAuth for the MCP endpoint."""
