"""Correcting the times that a clock running ahead left in a document's history."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import connection

from ingestion.db.rows import update_rows
from ingestion.models import Change, Document, ToldDifference, Version

STEP = timedelta(microseconds=1)


def database_time() -> datetime:
    """Sightings are timed by this clock, whichever machine fetched them."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        moment: datetime = cursor.fetchone()[0]
    return moment


def rewind(documents: Sequence[Document], limit: datetime) -> None:
    """Bring every time after `limit` back. The caller's transaction has locked the documents.

    The true times are lost, so intervals only widen: "first seen" becomes just before `limit`, in the same order,
    and "last seen" falls back to an earlier time that is sure.
    """
    versions: defaultdict[int, list[Version]] = defaultdict(list)
    changes: defaultdict[int, list[Change]] = defaultdict(list)
    for version in Version.objects.filter(document__in=documents):
        versions[version.document_id].append(version)
    for change in Change.with_minor.filter(document__in=documents).defer("provisions", "links"):
        changes[change.document_id].append(change)
    for document in documents:
        _rewind_one(document, versions[document.pk], changes[document.pk], limit)
    update_rows([row for rows in versions.values() for row in rows], ["valid_from", "valid_to", "left_after"])
    update_rows(
        [row for rows in changes.values() for row in rows], ["detected_at", "previously_seen_at", "shown_until"]
    )
    update_rows(documents, ["verified_at", "indexed"])
    told = ToldDifference.objects.filter(change__document__in=documents, previously_seen_at__gt=limit)
    told.update(previously_seen_at=None)


def _rewind_one(document: Document, versions: list[Version], changes: list[Change], limit: datetime) -> None:
    first_seen = [(row, name) for row in versions for name in ("valid_from", "valid_to")]
    moments = [*first_seen, *((row, name) for row in changes for name in ("detected_at", "shown_until"))]
    known = sorted({at for row, name in moments if (at := getattr(row, name))})
    ahead = [at for at in known if at > limit]
    last_sure = max((at for at in known if at <= limit), default=None)
    corrected = {at: limit - STEP * (len(ahead) - place) for place, at in enumerate(ahead)}
    for row, name in moments:
        setattr(row, name, corrected.get(getattr(row, name), getattr(row, name)))
    for version in versions:
        if version.left_after and version.left_after > limit:
            version.left_after = version.valid_from
    for change in changes:
        if change.previously_seen_at and change.previously_seen_at > limit:
            change.previously_seen_at = last_sure or corrected[ahead[0]]
    document.verified_at = corrected[ahead[-1]] if ahead else last_sure or limit
    document.indexed = document.indexed and not ahead
