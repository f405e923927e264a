"""Sending the messages that are due, and retrying those that fail."""
