"""Django's Postgres backend, made to keep nothing in the server's session.

A pooler in transaction mode, such as PgBouncer, may run each transaction on another server connection.
"""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import psycopg
from django.db import transaction
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper
from psycopg.pq import Format

SPOOL_MEMORY_BYTES = 2**20
_TIME = psycopg.adapters.types["timestamptz"].oid
_TIME_LOADER = psycopg.adapters.get_loader(_TIME, Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    idle_transaction_limit = ""  # such as "25s": Postgres ends a transaction whose client is silent for longer

    def chunked_cursor(self) -> Any:
        """What `QuerySet.iterator` reads. Outside a transaction, Django's own cursor would live in the session."""
        if self.in_atomic_block:
            return super().chunked_cursor()
        return SpooledCursor(self.alias, super().chunked_cursor)

    def create_cursor(self, name: str | None = None) -> Any:
        """Django reads times in Python to set their zone. The session is in UTC, so the driver's C code can do it."""
        cursor = super().create_cursor(name)
        cursor.adapters.register_loader(_TIME, _TIME_LOADER)
        return cursor

    def _set_autocommit(self, autocommit: bool) -> None:
        super()._set_autocommit(autocommit)  # type: ignore[misc]
        if self.idle_transaction_limit and not autocommit:  # a transaction begins
            try:
                with self.wrap_database_errors:
                    self.connection.execute(
                        "SET LOCAL idle_in_transaction_session_timeout = %s", [self.idle_transaction_limit]
                    )
            except BaseException:
                self.close()  # Django does not yet know of this transaction, and would never end it
                raise


class SpooledCursor:
    """Copies a result to a temporary file in one transaction, so that a slow reader holds neither it nor memory."""

    def __init__(self, alias: str, server_cursor: Callable[[], CursorWrapper]) -> None:
        self._alias, self._server_cursor = alias, server_cursor
        self._file = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115 - `close` closes it
        self._batches: Iterator[list[Any]] | None = None

    def execute(self, sql: str, parameters: Any) -> None:
        self._query = sql, parameters  # it runs at the first fetch, which says how many rows fit in memory

    def fetchmany(self, size: int) -> list[Any]:
        if self._batches is None:
            self._batches = (pickle.load(self._file) for _batch in range(self._spool(size)))
        return next(self._batches, [])

    def close(self) -> None:
        self._file.close()

    def _spool(self, size: int) -> int:
        batches = 0
        with transaction.atomic(self._alias), self._server_cursor() as cursor:
            cursor.execute(*self._query)
            while rows := cursor.fetchmany(size):
                pickle.dump(rows, self._file, pickle.HIGHEST_PROTOCOL)
                batches += 1
        self._file.seek(0)
        return batches
