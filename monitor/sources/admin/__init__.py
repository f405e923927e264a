"""Importing this package registers its screens."""

from monitor.sources.admin import connections, contexts, runs

__all__ = ["connections", "contexts", "runs"]
