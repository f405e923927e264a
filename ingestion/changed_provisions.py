"""Reading a part of a change's provisions. A new code adds hundreds of thousands, so Postgres does the cutting."""

from functools import cached_property
from typing import Any

from django.db.models import Func, IntegerField, JSONField, Value

from ingestion.models import Change

TOTAL = Func("provisions", function="jsonb_array_length", output_field=IntegerField())


def between(start: int, stop: int) -> Func:
    """The expression for `provisions[start:stop]`."""
    return _selected(f"$[{start:d} to {stop - 1:d}]")


class ChangedProvisions:
    """What a paginator needs of `change.provisions`. A slice has whole entries; an index gives only an entry's path."""

    def __init__(self, change: Change) -> None:
        self._row = Change.objects.filter(pk=change.pk)

    def __len__(self) -> int:
        return self._total

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, int):
            return {"path": self._paths[at]}
        start, stop, _step = at.indices(len(self))
        return self._ask(between(start, stop))

    @property
    def amending_acts(self) -> list[str]:
        """Each once, in order."""
        return list(dict.fromkeys(self._ask(_selected('$[*].amended_by ? (@ > "")'))))

    @cached_property
    def _total(self) -> int:
        return int(self._ask(TOTAL))

    @cached_property
    def _paths(self) -> Any:
        return self._ask(_selected("$[*].path"))

    def _ask(self, expression: Func) -> Any:
        return self._row.values_list(expression, flat=True).get()


def _selected(path: str) -> Func:
    template = "%(function)s(%(expressions)s::jsonpath)"
    return Func(
        "provisions", Value(path), function="jsonb_path_query_array", template=template, output_field=JSONField()
    )
