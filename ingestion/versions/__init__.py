"""A document's history: its identity, snapshots, versions and changes."""
