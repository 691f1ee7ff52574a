"""The ianagents client."""
