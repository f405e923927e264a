"""What each table's rows belong to.

Owners are found from the foreign keys, so a new table is covered without being listed. They are all the required keys
that lead to a context or, in a table that has none, all the optional ones.
"""

from functools import cache
from typing import Any

from django.db.models import ForeignKey, Model

from ingestion.models import Context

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
def owners(model: Table, asking: tuple[Table, ...] = ()) -> "list[ForeignKey[Any, Any]]":
    if model in asking:
        return []
    keys = [field for field in model._meta.local_fields if isinstance(field, ForeignKey)]
    if name := _OWNER.get(model._meta.label):
        return [key for key in keys if key.name == name]
    leading = [key for key in keys if target_of(key) is Context or owners(target_of(key), (*asking, model))]
    return [key for key in leading if not key.null] or leading


def target_of(key: Any) -> Table:
    model: Table = key.related_model._meta.concrete_model
    return model
