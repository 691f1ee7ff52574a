"""Workspaces, their keys and their teams."""
