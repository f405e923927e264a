"""Importing and exporting sources as spreadsheets or lists."""
