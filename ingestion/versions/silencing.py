"""Ending the pending changes that a source's new rules leave empty."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from audit import log
from ingestion.models import Change, Source
from ingestion.versions.recording import histories, shows_the_same
from ingestion.versions.snapshots import reading_of


def dismiss_silenced(source: Source, actor: User | None) -> int:
    """End the pending changes that the new rules make empty, and count them. Reading happens outside transactions."""
    pending = Change.objects.filter(
        document__source=source.pk, status=Change.Status.PENDING, kind=Change.Kind.MODIFIED, doubt=""
    )
    dismissed = 0
    for history in histories(list(pending.values_list("document", flat=True))).values():
        change = history.unapplied
        if (
            change
            and change.snapshot
            and shows_the_same(history.accepted, reading_of(change.snapshot, source.rules), source.rules)
        ):
            dismissed += _dismiss(change, source, actor)
    return dismissed


@transaction.atomic
def _dismiss(change: Change, source: Source, actor: User | None) -> bool:
    history, now = histories([change.document_id], lock=True)[change.document_id], timezone.now()
    still_pending = Change.objects.filter(pk=change.pk, status=Change.Status.PENDING)
    if not still_pending.update(status=Change.Status.SUPERSEDED, shown_until=now, decided_by=actor, decided_at=now):
        return False
    # Under the new rules, the source never stopped showing the version in force.
    history.document.versions.filter(in_force=True).update(left_after=None)
    log.record("CHANGE.SILENCED", actor, source.pk, change=change.pk, url=change.url)
    return True
