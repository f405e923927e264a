"""Paging through large tables."""

from typing import Any

from django.core.paginator import Page, Paginator


class KeysFirstPaginator(Paginator):  # type: ignore[type-arg]
    """Counts and skips bare keys, so that only the page's own rows are joined and annotated."""

    def __init__(self, rows: Any, *args: Any) -> None:
        super().__init__(rows.values_list("pk", flat=True), *args)
        self.rows = rows

    def page(self, number: int | str) -> "Page[Any]":
        page = super().page(number)
        page.object_list = self.rows.filter(pk__in=list(page.object_list))
        return page
