"""Importing and exporting sources in bulk."""
