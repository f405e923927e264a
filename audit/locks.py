"""Postgres advisory locks. They live in this package because it is the lowest layer, which every other may import."""

from django.db import connection


def advisory_lock(name: str, *, until_disconnected: bool = False) -> None:
    """Wait until no other connection holds this name, then hold it until the transaction ends."""
    function = "pg_advisory_lock" if until_disconnected else "pg_advisory_xact_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtext(%s))", [name])
