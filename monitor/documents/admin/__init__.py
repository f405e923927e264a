"""Importing this package registers its screens."""

from monitor.documents.admin import changes, documents

__all__ = ["changes", "documents"]
