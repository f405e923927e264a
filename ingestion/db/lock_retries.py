"""Transactions that lock many rows, which a running sync may be locking in another order."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from psycopg.errors import DeadlockDetected, LockNotAvailable

FIRST_WAIT_MS = 400  # under the second after which Postgres would end one side of a deadlock

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def atomic_with_retries(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Like `transaction.atomic`, but a long wait for a lock rolls back and retries, allowing twice the wait."""

    @wraps(work)
    def until_done(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        wait_ms = FIRST_WAIT_MS
        while True:
            try:
                with transaction.atomic(), connection.cursor() as cursor:
                    cursor.execute("SELECT set_config('lock_timeout', %s, true)", [str(wait_ms)])
                    return work(*args, **kwargs)
            except OperationalError as error:
                if not isinstance(error.__cause__, LockNotAvailable | DeadlockDetected):
                    raise
            wait_ms *= 2

    return until_done
