"""What needs a language model: auto-ingest and reflect."""
