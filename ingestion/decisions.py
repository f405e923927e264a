"""What a curator does with a change."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Change
from ingestion.versioning import History, Writes, histories


class NotPendingError(Exception):
    """The change was already decided, or the source moved on."""


@transaction.atomic
def approve(change: Change, actor: User) -> None:
    history = _lock_pending(change)
    writes = Writes(documents=[history.document])
    writes.apply(change, history)
    writes.save()
    _decide(change, actor, "CHANGE.APPROVED")


@transaction.atomic
def reject(change: Change, actor: User) -> None:
    _lock_pending(change)
    change.status = Change.Status.REJECTED
    _decide(change, actor, "CHANGE.REJECTED")


@transaction.atomic
def mark_reviewed(change: Change, actor: User, note: str = "") -> None:
    change.reviewed_by, change.reviewed_at, change.review_note = actor, timezone.now(), note
    change.save(update_fields=["reviewed_by", "reviewed_at", "review_note"])
    log.record("CHANGE.REVIEWED", actor, change.document.source_id, change=change.pk, url=change.url, note=note)


def _lock_pending(change: Change) -> History:
    history = histories([change.document_id], lock=True)[change.document_id]
    change.refresh_from_db()
    if change.status != Change.Status.PENDING:
        raise NotPendingError(
            _("Esta mudança não está mais pendente (situação: %(status)s).") % {"status": change.get_status_display()}
        )
    return history


def _decide(change: Change, actor: User, action: str) -> None:
    change.decided_by, change.decided_at = actor, timezone.now()
    if change.reviewed_at is None:
        change.reviewed_by, change.reviewed_at = actor, change.decided_at
    change.save(update_fields=["status", "new_version", "decided_by", "decided_at", "reviewed_by", "reviewed_at"])
    log.record(action, actor, change.document.source_id, change=change.pk, url=change.url)
