"""Alerts about norms: amending acts, bills, impact and dates of effect."""
