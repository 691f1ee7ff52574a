"""Connects coding agents to a chain."""
