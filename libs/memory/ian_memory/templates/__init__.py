"""Saved recipes for a context."""
