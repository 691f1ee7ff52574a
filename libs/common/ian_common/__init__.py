"""What every service shares: the log, sealing, the bus and the consumer loop."""
