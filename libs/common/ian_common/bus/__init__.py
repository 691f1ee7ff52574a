"""Carries commands to the writer, replies back, and news of commits to the consumers."""
