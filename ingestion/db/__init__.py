"""Helpers for writing to Postgres."""
