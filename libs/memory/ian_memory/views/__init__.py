"""In-memory read models of a chain, and the cache that keeps them up to date."""
