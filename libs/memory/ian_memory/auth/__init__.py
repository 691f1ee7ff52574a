"""Signing up, signing in, and API keys."""
