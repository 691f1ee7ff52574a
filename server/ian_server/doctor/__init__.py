"""Finds what is wrong with a server. It changes none of its data."""
