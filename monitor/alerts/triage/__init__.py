"""Telling assignees of their work, and telling the inbox what the subscriptions found."""
