"""Embedding models, vector search and the LLM client."""
