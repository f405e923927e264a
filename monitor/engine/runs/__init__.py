"""A run from its start to its end, and the result of each of its jobs."""
