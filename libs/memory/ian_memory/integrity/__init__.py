"""Checks that a chain is as it was written."""
