"""The second stage of a job: reading the bytes that changed, and storing what they mean."""
