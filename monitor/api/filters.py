"""Query filters that refuse a value they cannot read, rather than ignoring it."""

from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext as _
from django_filters import Filter
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field

from ingestion.versions.history import parse_moment


@extend_schema_field(OpenApiTypes.INT)
class IdFilter(Filter):
    """Filters by a related object's id without loading it; an unknown id matches nothing."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str | None = None, **kwargs: Any) -> None:
        super().__init__(field_name, min_value=0, max_value=2**63 - 1, **kwargs)


class FlagField(forms.Field):
    meanings = {"": None, "true": True, "1": True, "false": False, "0": False}

    def to_python(self, value: Any) -> bool | None:
        try:
            return self.meanings[(value or "").lower()]
        except KeyError:
            raise forms.ValidationError(_("Use true ou false.")) from None


@extend_schema_field(OpenApiTypes.BOOL)
class FlagFilter(Filter):
    field_class = FlagField


class MomentField(forms.CharField):
    """A typed date or time. A bare date stands for the start of that day, or for its end."""

    def __init__(self, *, end_of_day: bool, **options: Any) -> None:
        super().__init__(**options)
        self.end_of_day = end_of_day

    def clean(self, value: Any) -> datetime | None:
        text = super().clean(value)
        return parse_moment(text, settings.TIME_ZONE, end_of_day=self.end_of_day) if text else None


@extend_schema_field(OpenApiTypes.STR)
class MomentFilter(Filter):
    """A bare date includes that whole day, at either end of a range."""

    field_class = MomentField

    def __init__(self, field_name: str, lookup_expr: str, **kwargs: Any) -> None:
        super().__init__(field_name, lookup_expr, end_of_day=lookup_expr.startswith("lt"), **kwargs)
