"""Users, logins, tokens and roles. `roles` says what each role may do, and `role_checks` enforces it."""
