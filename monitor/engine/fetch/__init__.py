"""The first stage of a job: downloading its URL, and retrying when that fails."""
