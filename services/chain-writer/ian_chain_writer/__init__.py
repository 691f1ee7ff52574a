"""The only code that appends to a log."""
