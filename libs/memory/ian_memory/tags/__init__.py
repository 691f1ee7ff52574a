"""The catalogue of a chain's tags, and renaming them."""
