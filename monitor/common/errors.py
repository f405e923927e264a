"""Refusals that pages, endpoints and commands all report."""


class RunRefusedError(Exception):
    """The message tells the user why."""
