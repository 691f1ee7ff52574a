"""What callers can do: a folder per feature, one catalogue, one dispatch."""
