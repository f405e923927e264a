from typing import Any

from django.core.paginator import Page, Paginator
from django.utils.translation import gettext_lazy as _
from rest_framework import pagination
from rest_framework.request import Request


class Pagination(pagination.PageNumberPagination):
    page_size = 20
    max_page_size = 100
    page_size_query_param = "page_size"
    page_query_description: Any = _("Número da página, a partir de 1.")
    page_size_query_description: Any = _("Itens por página, de 1 a 100. O padrão é 20.")
    invalid_page_message: Any = _("Esta página não existe.")

    def get_page_size(self, request: Request) -> int:
        try:
            return min(max(int(request.query_params[self.page_size_query_param]), 1), self.max_page_size)
        except (KeyError, ValueError):
            return self.page_size


class KeysFirstPaginator(Paginator):  # type: ignore[type-arg]
    """Counts and skips bare keys, so that only the page's own rows are joined and annotated."""

    def __init__(self, rows: Any, *args: Any) -> None:
        super().__init__(rows.values_list("pk", flat=True), *args)
        self.rows = rows

    def page(self, number: int | str) -> "Page[Any]":
        page = super().page(number)
        page.object_list = self.rows.filter(pk__in=list(page.object_list))
        return page


class TablePagination(Pagination):
    django_paginator_class = KeysFirstPaginator
