"""The table of jobs: claiming them, holding them under a lease, and waking workers."""
