"""Memory as text to put in a prompt."""
