"""Watching the monitor from outside Celery, and telling people without its help."""
