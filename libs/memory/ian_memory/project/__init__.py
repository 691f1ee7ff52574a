"""Project memory: entries, relationships and events, committed in generations."""
