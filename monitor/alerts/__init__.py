"""Whom to tell, and how: channels, subscriptions, deliveries and incidents."""
