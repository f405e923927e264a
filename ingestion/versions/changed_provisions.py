"""Reading a part of a change's provisions. A new code adds hundreds of thousands, so Postgres does the cutting."""

from functools import cached_property
from typing import Any

from django.db.models import F, Func, IntegerField, JSONField, Value
from django.db.models.functions import Coalesce

from ingestion.models import Change, ToldDifference

Column = str | F | Func


def told(name: str) -> Func:
    """A column of a change, as alerts give it."""
    return Coalesce(f"told__{name}", name)


def total(provisions: Column = "provisions") -> Func:
    return Func(provisions, function="jsonb_array_length", output_field=IntegerField())


TOTAL = total()


def between(start: int, stop: int, provisions: Column = "provisions") -> Func:
    return selected(f"$[{start:d} to {stop - 1:d}]", provisions)


class ChangedProvisions:
    """What a paginator needs of `change.provisions`. A slice has whole entries; an index gives only an entry's path."""

    def __init__(self, change: Change | ToldDifference) -> None:
        self._row = type(change)._base_manager.filter(pk=change.pk)

    def __len__(self) -> int:
        return self._total

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, int):
            return {"path": self._paths[at]}
        start, stop, _step = at.indices(len(self))
        return self._ask(between(start, stop))

    @property
    def amending_acts(self) -> list[str]:
        """The acts that the change's provisions name as their authors, each once, in order."""
        return list(dict.fromkeys(self._ask(selected('$[*].amended_by ? (@ > "")'))))

    @cached_property
    def _total(self) -> int:
        return int(self._ask(TOTAL))

    @cached_property
    def _paths(self) -> Any:
        return self._ask(selected("$[*].path"))

    def _ask(self, expression: Func) -> Any:
        return self._row.values_list(expression, flat=True).get()


def selected(path: str, provisions: Column = "provisions") -> Func:
    template = "%(function)s(%(expressions)s::jsonpath)"
    return Func(provisions, Value(path), function="jsonb_path_query_array", template=template, output_field=JSONField())
