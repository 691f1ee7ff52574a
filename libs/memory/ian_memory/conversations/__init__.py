"""Conversations with a language model that reads and writes the project memory."""
