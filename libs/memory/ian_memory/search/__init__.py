"""Finding thoughts by their fields and their words."""
