"""Opt-in web pages that show a chain to whoever has the address."""
