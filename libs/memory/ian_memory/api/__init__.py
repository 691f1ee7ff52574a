"""What every operation is made of: its declaration, its models and the call that it gets."""
