"""Derives the edges between thoughts, and consolidates them."""
