"""Backing up and restoring. Everything that DATTA knows is in Postgres, so a backup is one dump."""
