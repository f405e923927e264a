"""Showing a legislative record as fields, on the pages that would otherwise show its JSON."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from ingestion.legislative import records
from ingestion.legislative.keys import PREFIX, Key
from ingestion.legislative.projection import rows_of
from ingestion.legislative.wording import shown_fields
from ingestion.models import Document, Version
from ingestion.search.words import fold
from monitor.ui.detail import admin_url


def record_page(document: Document) -> str:
    """The address of the legislative page that shows this document; empty if there is none."""
    if not document.key.startswith(PREFIX):
        return ""
    key = Key.parse(document.key)
    row = rows_of(key.house, key.kind, [key.record_id]).first()
    return admin_url(row) if row else ""


def record_in(document: Document, version: Version | None) -> dict[str, Any]:
    """The facts, steps and ballots of one version; empty for any other kind of document."""
    if not version or not document.key.startswith(PREFIX):
        return {}
    record = records.from_bytes(Key.parse(document.key).kind, version.snapshot.original.data)
    shown: dict[str, Any] = {"facts": shown_fields(record)}
    if isinstance(record, records.Matter):
        zone = timezone.get_default_timezone()
        shown["steps"] = [
            step._asdict() | {"occurred_at": datetime.fromisoformat(step.occurred_at).replace(tzinfo=zone)}
            for step in reversed(record.steps)
        ]
    elif isinstance(record, records.Vote):
        shown["ballots"] = sorted(record.ballots, key=lambda ballot: fold(ballot.name))
    return shown
