"""Runs a sync: Postgres holds one job per URL, and workers lease them.

starting → planning → fetching → ingesting → settling → planning again, until the collector asks for nothing more.
"""
