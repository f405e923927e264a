"""What people do with channels, subscriptions and feeds."""
