"""Noticing that silence cannot be trusted, saying so once, and saying when it can again."""
