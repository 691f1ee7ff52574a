"""Brings in memory that was kept elsewhere."""
