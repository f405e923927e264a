"""Saving many rows in one statement, with each column sent as a binary array.

Django's `bulk_create` and `bulk_update` write every value into the SQL text, which costs most of a first capture's
time in the database.
"""

from collections.abc import Sequence
from operator import attrgetter
from types import NoneType
from typing import Any

import psycopg
from django.db import connections, models

# Asking a field to prepare each of these would only give it back.
_SENT_AS_THEY_ARE: dict[type, type] = {
    models.CharField: str,
    models.TextField: str,
    models.BooleanField: bool,
    models.BinaryField: bytes,
    models.BigAutoField: int,
    models.ForeignKey: int,
}


def insert_rows(rows: Sequence[models.Model], *, skip_existing: bool = False) -> None:
    """Gives the rows their ids, unless they bring their own. A parent model's table is left to the caller."""
    if not rows:
        return
    meta = rows[0]._meta
    columns = [field for field in meta.local_concrete_fields if field is not meta.auto_field]
    conflict = "ON CONFLICT DO NOTHING" if skip_existing else ""
    statement = (
        f"INSERT INTO {meta.db_table} ({_names(columns)}) SELECT * FROM {{}} {conflict} RETURNING {meta.pk.column}"
    )
    keys = _execute(statement, columns, rows).fetchall()
    if not skip_existing:
        for row, (key,) in zip(rows, keys, strict=True):
            row.pk, row._state.adding, row._state.db = key, False, "default"


def update_rows(rows: Sequence[models.Model], fields: Sequence[str]) -> None:
    if not rows:
        return
    meta = rows[0]._meta
    columns = [field for field in meta.concrete_fields if field.name in fields]
    assignments = ", ".join(f'"{field.column}" = given."{field.column}"' for field in columns)
    key = meta.pk.column
    statement = f"UPDATE {meta.db_table} stored SET {assignments} FROM {{}} WHERE stored.{key} = given.{key}"
    latest = {row.pk: row for row in rows}
    _execute(statement, [meta.pk, *columns], [latest[pk] for pk in sorted(latest)])


def execute_with_arrays(statement: str, arrays: Sequence[list[Any]]) -> psycopg.Cursor[Any]:
    """Each `%b` in the statement takes one array."""
    connection = connections["default"]
    connection.ensure_connection()
    with connection.wrap_database_errors:
        return psycopg.Cursor(connection.connection).execute(statement.encode(), arrays, prepare=False)


def _execute(
    statement: str, columns: Sequence["models.Field[Any, Any]"], rows: Sequence[models.Model]
) -> psycopg.Cursor[Any]:
    connection = connections["default"]
    # Cast to text rather than varchar(n), which would cut a value that is too long instead of refusing it.
    types = ["text" if isinstance(field, models.CharField) else field.cast_db_type(connection) for field in columns]
    arrays = [_column(rows, field) for field in columns]
    source = f"unnest({', '.join(f'%b::{name}[]' for name in types)}) AS given ({_names(columns)})"
    return execute_with_arrays(statement.format(source), arrays)


def _column(rows: Sequence[models.Model], field: "models.Field[Any, Any]") -> list[Any]:
    values = list(map(attrgetter(field.attname), rows))
    if isinstance(field, models.ForeignKey) and None in values:
        values = [_key(row, field) for row in rows]
    kinds = set(map(type, values)) - {NoneType}
    if kinds <= {_SENT_AS_THEY_ARE.get(type(field))}:
        return values
    connection = connections["default"]
    return [field.get_db_prep_save(value, connection) for value in values]


def _key(row: models.Model, field: "models.ForeignKey[Any, Any]") -> Any:
    value = getattr(row, field.attname)
    if value is None and (related := field.get_cached_value(row, None)):
        # The related row was saved after it was assigned.
        setattr(row, field.name, related)
        return related.pk
    return value


def _names(columns: Sequence["models.Field[Any, Any]"]) -> str:
    return ", ".join(f'"{field.column}"' for field in columns)
