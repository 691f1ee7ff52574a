"""Drives, predictions, ruptures, procedures and a sense of self, all kept as thoughts."""
