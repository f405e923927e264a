"""Loading many rows straight into the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg import Connection

_PLAIN_INDEXES = """
SELECT indexrelid::regclass, pg_get_indexdef(indexrelid) FROM pg_index
WHERE indrelid::regclass::text LIKE %s AND NOT indisunique
"""


@contextmanager
def loading(database: Connection[Any]) -> Iterator[None]:
    """No key is checked."""
    database.execute("SET maintenance_work_mem = '512MB'; SET session_replication_role = replica")
    yield
    database.execute("VACUUM ANALYZE")


@contextmanager
def indexed_afterwards(database: Connection[Any], tables: str) -> Iterator[None]:
    """`tables` is a LIKE pattern."""
    indexes = dict(database.execute(_PLAIN_INDEXES, [tables]).fetchall())
    database.execute(f"DROP INDEX {', '.join(indexes)}")
    yield
    database.execute("; ".join(indexes.values()))
