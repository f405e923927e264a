"""Saving many changed rows at once."""

from collections.abc import Sequence

from django.db import connections, models


def update_rows(rows: Sequence[models.Model], fields: Sequence[str]) -> None:
    """Like `bulk_update`, without the cost of building its CASE expressions."""
    if not rows:
        return
    connection = connections["default"]
    meta = rows[0]._meta
    columns = [field for field in meta.concrete_fields if field.name in fields]
    assignments = ", ".join(f'"{column.column}" = %s' for column in columns)
    values = [
        [*(column.get_db_prep_save(getattr(row, column.attname), connection) for column in columns), row.pk]
        for row in sorted(rows, key=lambda row: row.pk)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f'UPDATE "{meta.db_table}" SET {assignments} WHERE "{meta.pk.column}" = %s', values)
