"""Registering sources, their schedules, preview and import, and the history of their runs."""
