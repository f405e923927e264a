"""Measurements of DATTA as users run it. See docs/performance.md."""
