"""Paging through large tables."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.utils.functional import cached_property


class KeysFirstPaginator(Paginator):  # type: ignore[type-arg]
    """Counts and skips bare keys, so that only the page's own rows are joined and annotated."""

    def __init__(self, rows: Any, *args: Any) -> None:
        super().__init__(rows.values_list("pk", flat=True), *args)
        self.rows = rows

    @cached_property
    def count(self) -> int:
        """A search that fills one page at most then scans the table once."""
        return len(self._first_keys) if len(self._first_keys) <= self.per_page else super().count

    @cached_property
    def _first_keys(self) -> list[Any]:
        return list(self.object_list[: self.per_page + 1])

    def page(self, number: int | str) -> "Page[Any]":
        page = super().page(number)
        keys = self._first_keys[: self.per_page] if page.number == 1 else list(page.object_list)
        page.object_list = self.rows.filter(pk__in=keys)
        return page
