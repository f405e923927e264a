"""Watching DATTA from a process that needs no Celery, and sending the alert itself when a part stops."""
