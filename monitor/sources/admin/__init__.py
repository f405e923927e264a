"""Importing this package registers its screens."""

from monitor.sources.admin import connections, runs

__all__ = ["connections", "runs"]
