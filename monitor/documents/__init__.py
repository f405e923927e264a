"""Documents, their versions, and the review of their changes."""
