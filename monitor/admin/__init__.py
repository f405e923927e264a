"""The screens of curators. Importing this package registers them."""

from monitor.admin import hidden  # isort: split

from monitor.admin import audit_log, changes, connections, documents, people, runs

__all__ = ["audit_log", "changes", "connections", "documents", "hidden", "people", "runs"]
