"""Postgres advisory locks. They live in this package because it is the lowest layer, which every other may import."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.db import connection

RETRY_SECONDS = 0.2


def advisory_lock(name: str) -> None:
    """Wait until no other connection holds this name, then hold it until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [name])


@contextmanager
def lock_across_transactions(name: str) -> Iterator[None]:
    """Held by a transaction on a second connection, since behind a pooler a session's lock would be left with it."""
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        holder.set_autocommit(False)
        while True:
            cursor.execute("SELECT pg_try_advisory_xact_lock(hashtext(%s))", [name])
            if cursor.fetchone()[0]:
                break
            holder.rollback()  # those who wait must not fill the pool that the holder needs
            time.sleep(RETRY_SECONDS)
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield
        holder.rollback()
