"""Importing sources from spreadsheets, lists and other monitors, and exporting them."""
