"""Any of the typed tables as CSV, in the words of the screens."""

from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.text import capfirst, slugify
from django.utils.translation import gettext as _

from ingestion.legislative.models import Ballot, Matter, Step, Vote
from monitor.common.spreadsheets import csv_response

BILL = "matter_designation"
_PATHS = {
    Ballot: (
        *("vote__source", "vote__source_id", "vote__held_on", "vote__subject"),
        *("legislator_source_id", "name", "party", "state", "choice", "stated", BILL),
    ),
    Step: ("matter__source", "matter__designation", "occurred_at", "body", "kind", "description", "text_url"),
}


class _Column(NamedTuple):
    heading: str
    labels: dict[object, str]  # for a column of codes


def export(rows: QuerySet[Any], name: str = "") -> StreamingHttpResponse:
    """Votes and ballots must come through `with_bill`."""
    meta = rows.model._meta
    own = [field.name for field in meta.concrete_fields if field.editable and not field.is_relation]
    paths = _PATHS.get(rows.model) or ([*own, BILL] if rows.model is Vote else own)
    columns = [_column(rows.model, path) for path in paths]
    lines = (
        [column.labels.get(value, value) for column, value in zip(columns, row, strict=True)]
        for row in rows.values_list(*paths).iterator()
    )
    return csv_response(f"{name or meta.verbose_name_plural}.csv", [column.heading for column in columns], lines)


def export_steps(matter: Matter) -> StreamingHttpResponse:
    """Oldest first."""
    return export(matter.steps.all(), f"tramitacao-{slugify(matter.designation.replace('/', ' '))}")


def _column(model: Any, path: str) -> _Column:
    if heading := {BILL: _("Proposição"), "vote__source_id": _("Código da votação")}.get(path):
        return _Column(heading, {})
    relation, _separator, name = path.rpartition("__")
    field = (model._meta.get_field(relation).related_model if relation else model)._meta.get_field(name)
    return _Column(str(capfirst(field.verbose_name)), {code: str(label) for code, label in field.flatchoices})
