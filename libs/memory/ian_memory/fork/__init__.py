"""Starting a new chain from some thoughts of another."""
