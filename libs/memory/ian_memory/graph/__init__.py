"""The associative graph: edges between thoughts, and activation that spreads along them."""
