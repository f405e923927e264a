"""Lists that sort names as a dictionary does, and take even a single page from their paginator."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.views import ChangeList

from ingestion.db.alphabet import folded

NAME_FIELDS = ("name", "username", "acronym", "party")


class AlphabeticalList(ChangeList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return [_alphabetical(term) for term in super().get_ordering(request, queryset)]

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        if not self.multi_page:  # Django would run the search again, though the paginator has its keys
            self.result_list = self.paginator.page(1).object_list


def _alphabetical(term: Any) -> Any:
    if not isinstance(term, str) or (field := term.removeprefix("-")).rpartition("__")[2] not in NAME_FIELDS:
        return term
    return folded(field).desc() if term.startswith("-") else folded(field).asc()
