"""Wiring: starts the services in one process, or one to a process."""
