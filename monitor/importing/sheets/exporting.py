"""The sources as a CSV file that the importer reads back."""

from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from django.utils import timezone

from audit import log
from monitor.common.spreadsheets import csv_response
from monitor.importing.sheets.columns import COLUMNS, heading_of, write_cell
from monitor.models import Connection


def export_sources(actor: User | None) -> StreamingHttpResponse:
    """Archived sources are left out, since importing them would put them back to work."""
    sources = Connection.objects.filter(archived_at=None).select_related("monitoring", "context").defer("cursor")
    log.record("SOURCE.LIST_EXPORTED", actor, sources=sources.count())
    rows = ([write_cell(column, source) for column in COLUMNS] for source in sources.order_by("pk").iterator())
    return csv_response(f"fontes-{timezone.localdate()}.csv", [heading_of(column) for column in COLUMNS], rows)
