"""Embeds what is written, for search by meaning."""
