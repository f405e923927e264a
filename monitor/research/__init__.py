"""The screens, endpoints and commands for searching and for looking back in time."""
