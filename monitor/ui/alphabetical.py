"""Lists that sort names as a dictionary does."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.views import ChangeList

from ingestion.db.alphabet import folded

NAME_FIELDS = ("name", "username", "acronym", "party")


class AlphabeticalList(ChangeList):
    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return [_alphabetical(term) for term in super().get_ordering(request, queryset)]


def _alphabetical(term: Any) -> Any:
    if not isinstance(term, str) or (field := term.removeprefix("-")).rpartition("__")[2] not in NAME_FIELDS:
        return term
    return folded(field).desc() if term.startswith("-") else folded(field).asc()
