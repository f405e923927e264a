"""Telling people of the law behind the pages: amending acts, bills, impact and dates of effect."""
