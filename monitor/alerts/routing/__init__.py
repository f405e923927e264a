"""Deciding who is told of each change."""
