"""Showing an auditor what was checked: coverage, evidence packages and verification."""
