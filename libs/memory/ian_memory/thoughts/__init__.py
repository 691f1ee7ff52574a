"""Thoughts: saving them, correcting them and fetching them."""
