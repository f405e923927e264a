"""Any of the typed tables as CSV."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from ingestion.legislative.models import Ballot
from monitor.spreadsheets import csv_response

_BALLOT_COLUMNS = {
    "source": "vote__source",
    "vote_source_id": "vote__source_id",
    "held_on": "vote__held_on",
    "subject": "vote__subject",
    **{name: name for name in ("legislator_source_id", "name", "party", "state", "choice", "stated")},
}


def export(rows: QuerySet[Any]) -> StreamingHttpResponse:
    """The header holds the API's field names."""
    meta = rows.model._meta
    own = {field.name: field.name for field in meta.concrete_fields if field.editable and not field.is_relation}
    columns = _BALLOT_COLUMNS if rows.model is Ballot else own
    return csv_response(f"{meta.verbose_name_plural}.csv", columns, rows.values_list(*columns.values()).iterator())
