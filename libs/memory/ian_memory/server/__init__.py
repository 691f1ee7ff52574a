"""The server describes itself."""
