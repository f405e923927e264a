"""Keeping an error in one record from stopping the alerts of the records after it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error

logger = logging.getLogger(__name__)


@contextmanager
def contained(what: str) -> Iterator[None]:
    """Log an error and go on after the block. Database errors are raised, since they abort the transaction."""
    try:
        yield
    except Error:
        raise
    except Exception:
        logger.exception("%s failed", what)
