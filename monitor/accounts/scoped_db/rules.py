"""Which rows of each table belong to a hidden context.

A row is seen when its owners are. They are found from its foreign keys, so a new table is covered without being listed:
all the required keys that lead to a context or, if it has none, all the optional ones.
"""

from functools import cache
from typing import Any

from django.apps import apps
from django.db.models import ForeignKey, Model

from audit.models import AuditEvent
from ingestion.models import Context, Source
from monitor.accounts.visibility import Hidden

Table = type[Model]

# Where several keys always lead to the same source, one is enough.
_OWNER = {
    "monitor.Check": "run",
    "monitor.Job": "run",
    "monitor.Detection": "run",
    "search.Passage": "source",
    "ingestion.SharedChange": "document",
}


@cache
def ruled_tables() -> dict[str, Table]:
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    return {model._meta.db_table: model for model in models if model in (Context, AuditEvent) or owners(model)}


@cache
def owners(model: Table, asking: tuple[Table, ...] = ()) -> "list[ForeignKey[Any, Any]]":
    if model in asking:
        return []
    keys = [field for field in model._meta.local_fields if isinstance(field, ForeignKey)]
    if name := _OWNER.get(model._meta.label):
        return [key for key in keys if key.name == name]
    leading = [key for key in keys if _target(key) is Context or owners(_target(key), (*asking, model))]
    return [key for key in leading if not key.null] or leading


def is_implied(join: Any) -> bool:
    """Whether a join from a row that is seen can reach only rows that are seen."""
    if isinstance(join, ForeignKey):
        return join in owners(join.model)
    return hasattr(join, "field") and owners(join.field.model) == [join.field]


def visible(model: Table, row: str, hidden: Hidden, depth: int = 0) -> str:
    """The SQL condition that holds for the rows that may be seen. `row` is the table's alias."""
    if model is Context:
        return _refers(Context, f"{row}.id", hidden, depth)
    if model is AuditEvent:
        return f"({row}.source_id IS NULL OR {_refers(Source, f'{row}.source_id', hidden, depth)})"
    conditions = []
    for key in owners(model):
        column = f'{row}."{key.column}"'
        seen = _refers(_target(key), column, hidden, depth)
        conditions.append(f"({column} IS NULL OR {seen})" if key.null else seen)
    return " AND ".join(conditions)


def _refers(model: Table, column: str, hidden: Hidden, depth: int) -> str:
    """The condition that `column` holds the key of a row that is seen."""
    if model is Context:
        return f"{column} <> ALL('{{{','.join(f'{pk:d}' for pk in sorted(hidden))}}}'::bigint[])"
    key: Any = model._meta.pk
    if owners(model) == [key]:  # it shares its owner's id
        return _refers(_target(key), column, hidden, depth)
    row = f"seen{depth}"
    seen = visible(model, row, hidden, depth + 1)
    return f'EXISTS (SELECT FROM "{model._meta.db_table}" {row} WHERE {row}."{key.column}" = {column} AND {seen})'


def _target(key: Any) -> Table:
    model: Table = key.related_model._meta.concrete_model
    return model
