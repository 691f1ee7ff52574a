"""Chains: their names, their settings and their status."""
