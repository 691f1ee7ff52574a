"""Tells subscribers what happened in their chains."""
