"""Telling API clients which dates came with an imported capture."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from rest_framework import serializers
from rest_framework.fields import DateTimeField, Field


class ImportedDatesField(serializers.ListField):
    """The names of the sibling fields whose date was imported. `document` is a dotted path from the object."""

    child = serializers.CharField()

    def __init__(self, *, document: str = "document") -> None:
        help_text = "Os campos cuja data veio de uma captura importada, e não de uma verificação do DATTA."
        super().__init__(source="*", read_only=True, help_text=help_text)
        self._document_of = attrgetter(document)

    def to_representation(self, data: Any) -> list[str]:
        siblings: Mapping[str, Field[Any, Any, Any, Any]] = self.parent.fields  # type: ignore[attr-defined]
        dates = {
            name: field.get_attribute(data)
            for name, field in siblings.items()
            if isinstance(field, DateTimeField) and name not in ("id", "at")
        }
        names: list[str] = self._document_of(data).imported_among(**dates)
        return names
