"""What happened when, what changed between two times, and how things stood at one."""
