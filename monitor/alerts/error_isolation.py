"""Keeping one bad record from silencing everything that comes after it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error

logger = logging.getLogger(__name__)


@contextmanager
def contained(what: str) -> Iterator[None]:
    """Log a fault and go on after the block. The database's errors pass: they spoil the transaction."""
    try:
        yield
    except Error:
        raise
    except Exception:
        logger.exception("%s failed", what)
