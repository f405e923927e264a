"""The documents that wait for the pass."""

from typing import Any

from django.db import connection
from django.db.models import QuerySet

from ingestion.models import Document
from monitor.models.norms import PendingAnalysis

# An alert waits for no more tries than these. The pass goes on trying, and sends its signals when it succeeds.
ATTEMPTS_AWAITED = 1


def unhandled_changes() -> QuerySet[Any]:
    """The ids of the changes that the pass is about to handle, for use as in `exclude(change__in=...)`."""
    waiting = PendingAnalysis.objects.filter(change__isnull=False, attempts__lte=ATTEMPTS_AWAITED)
    return waiting.values_list("change", flat=True)


def add_corrected(document: Document) -> None:
    PendingAnalysis.objects.create(document=document, is_urgent=True)


def add_all() -> None:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO norms_pendinganalysis (document_id) SELECT document_id FROM norms_documentnorm")
