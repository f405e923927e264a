"""The first stage of a job: downloading its URL."""
