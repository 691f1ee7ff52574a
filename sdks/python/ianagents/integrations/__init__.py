"""Memory for agent frameworks. Each module needs its framework, which is an optional extra."""
