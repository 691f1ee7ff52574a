"""Connectors: keys that come with tools, chains, defaults and instructions."""
