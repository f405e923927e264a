"""Passages, and full-text search over them."""
