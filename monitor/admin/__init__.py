"""What sits above every feature: the dashboard, the navigation, the audit log and the screens for users."""
