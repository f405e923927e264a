"""Importing this package registers its screens."""

from monitor.norms.admin import identities, norms

__all__ = ["identities", "norms"]
