"""Passages for other programs: the export, the feed that keeps an index equal to it, and one provision."""
