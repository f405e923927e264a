"""Refusals that pages, endpoints and commands all report."""


class RunRefusedError(Exception):
    """The message tells the user why."""


class EditConflictError(Exception):
    """Saving would undo what someone else did meanwhile. The message says what."""
