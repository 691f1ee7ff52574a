"""The agents that write to a chain."""
