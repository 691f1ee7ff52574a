"""The `ianagents` command."""
