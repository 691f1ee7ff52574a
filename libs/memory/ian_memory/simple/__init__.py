"""Memory for models that can only open a URL, and the prompts that teach them to."""
