"""Plans: defining them, assigning them, and holding workspaces to them."""
