"""What a curator does with a change."""

from collections.abc import Callable, Collection, Sequence

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Change
from ingestion.rows import update_rows
from ingestion.versioning import History, Writes, histories
from ingestion.yielding import yielding

# Acts on all the changes that it can, in one transaction, and says how many they were.
Decision = Callable[[Collection[Change], User], int]

_DECIDED = ("status", "new_version", "decided_by", "decided_at")
_REVIEWED = ("reviewed_by", "reviewed_at")


class NotPendingError(Exception):
    """The change was already decided, or the source moved on."""


def approve(change: Change, actor: User) -> None:
    _decide_one(approve_all, change, actor)


def reject(change: Change, actor: User) -> None:
    _decide_one(reject_all, change, actor)


def mark_reviewed(change: Change, actor: User, note: str = "") -> None:
    review_all([change], actor, note)
    change.refresh_from_db(fields=[*_REVIEWED, "review_note"])


@yielding
def approve_all(changes: Collection[Change], actor: User) -> int:
    """Those that are no longer pending are left as they are."""
    pending, writes = _lock_pending(changes), Writes()
    for change, history in pending.items():
        writes.documents.append(history.document)
        writes.apply(change, history)
    writes.save()
    return _save_decided(list(pending), actor, "CHANGE.APPROVED")


@yielding
def reject_all(changes: Collection[Change], actor: User) -> int:
    """Those that are no longer pending are left as they are."""
    pending = list(_lock_pending(changes))
    for change in pending:
        change.status = Change.Status.REJECTED
    return _save_decided(pending, actor, "CHANGE.REJECTED")


@yielding
def review_all(changes: Collection[Change], actor: User, note: str = "") -> int:
    reviewed, now = list(_locked(changes).select_related("document")), timezone.now()
    for change in reviewed:
        change.reviewed_by, change.reviewed_at, change.review_note = actor, now, note
    update_rows(reviewed, [*_REVIEWED, "review_note"])
    return _audit(reviewed, actor, "CHANGE.REVIEWED", note=note)


def _decide_one(decide: Decision, change: Change, actor: User) -> None:
    done = decide([change], actor)
    change.refresh_from_db(fields=[*_DECIDED, *_REVIEWED, "shown_until"])
    if not done:
        raise NotPendingError(
            _("Esta mudança não está mais pendente (situação: %(status)s).") % {"status": change.get_status_display()}
        )


def _lock_pending(changes: Collection[Change]) -> dict[Change, History]:
    """As they are now, each with its document's history. A document has at most one."""
    known = histories({change.document_id for change in changes}, lock=True)
    pending = _locked(changes).filter(status=Change.Status.PENDING)
    found = {}
    for change in pending.select_related("snapshot").defer("snapshot__packed_reading"):
        found[change] = history = known[change.document_id]
        change.document = history.document
    return found


def _locked(changes: Collection[Change]) -> QuerySet[Change]:
    stored = Change.objects.filter(pk__in=[change.pk for change in changes]).defer("provisions", "links")
    return stored.order_by("pk").select_for_update(no_key=True, of=["self"])


def _save_decided(changes: Sequence[Change], actor: User, action: str) -> int:
    now = timezone.now()
    for change in changes:
        change.decided_by, change.decided_at = actor, now
        if change.reviewed_at is None:
            change.reviewed_by, change.reviewed_at = actor, now
    update_rows(changes, [*_DECIDED, *_REVIEWED])
    return _audit(changes, actor, action)


def _audit(changes: Sequence[Change], actor: User, action: str, **details: str) -> int:
    log.append(
        [log.draft(action, actor, each.document.source_id, change=each.pk, url=each.url, **details) for each in changes]
    )
    return len(changes)
