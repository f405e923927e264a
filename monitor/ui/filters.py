"""List filters that stay cheap with thousands of sources."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from ingestion.models import Source
from monitor.common.typed_values import is_id


class ChoiceFilter(admin.SimpleListFilter):
    """`options` maps each value to its label and condition; the one under "" applies when nothing is chosen."""

    options: Mapping[str, tuple[Any, Q]]

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(value, label) for value, (label, _condition) in self.options.items() if value]

    def choices(self, changelist: Any) -> Iterator[Any]:
        default, *others = super().choices(changelist)
        yield {**default, "display": self.options[""][0]}
        yield from others

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (option := self.options.get(self.value() or "")) is None:
            raise IncorrectLookupParameters
        return queryset.filter(option[1])


def source_filter(field: str) -> type[admin.SimpleListFilter]:
    """`?source=`: reached by a link from the source's page, it lists that source alone."""

    class SourceFilter(admin.SimpleListFilter):
        title = _("fonte")
        parameter_name = "source"

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            if (value := self.value()) is None:
                return []
            if not (is_id(value) and (source := Source.objects.filter(pk=value).first())):
                raise IncorrectLookupParameters
            return [(value, source.name)]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return SourceFilter
