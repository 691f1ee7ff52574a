"""Answering a question with the thoughts that bear on it."""
