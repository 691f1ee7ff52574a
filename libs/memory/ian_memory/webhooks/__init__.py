"""Subscriptions to what happens in chains, and the queue of their deliveries."""
