from typing import Any

from django.utils.translation import gettext_lazy as _
from rest_framework import pagination
from rest_framework.request import Request

from monitor.common.paging import KeysFirstPaginator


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


class TablePagination(Pagination):
    django_paginator_class = KeysFirstPaginator
