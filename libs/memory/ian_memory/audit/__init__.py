"""A record of what an agent did in one task, which can be shown to be whole and unchanged."""
