class SetupError(Exception):
    """Something that the operator must mend. The message is one line: the cause, then the remedy."""
