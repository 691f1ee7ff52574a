"""What happens to a thought after it is saved: archiving, expiry, pins, versions and erasure."""
