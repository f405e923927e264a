from collections.abc import Callable, Collection, Sequence
from functools import partial

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion.db.lock_retries import atomic_with_retries
from ingestion.db.rows import update_rows
from ingestion.models import Change, Note
from ingestion.versions.recording import History, Writes, histories

changes_decided = Signal()  # sent with `changes`, in the transaction that approves or rejects them

# Acts on all the changes that it can, in one transaction, and says how many they were.
Decision = Callable[[Collection[Change], User], int]

_DECIDED = ("status", "new_version", "decided_by", "decided_at")
_REVIEWED = ("reviewed_by", "reviewed_at")


class NotPendingError(Exception):
    """The change was already decided, or the source no longer shows it."""


def approve(change: Change, actor: User, *, even_if_rejected: bool = True) -> None:
    """Apply a change. A curator who saw it as pending cannot thereby undo a rejection made meanwhile."""
    _decide_one(partial(approve_all, even_if_rejected=even_if_rejected), change, actor)


def reject(change: Change, actor: User) -> None:
    _decide_one(reject_all, change, actor)


def mark_reviewed(change: Change, actor: User, note: str = "") -> None:
    review_all([change], actor, note)
    change.refresh_from_db(fields=[*_REVIEWED, "review_note"])


@transaction.atomic
def add_note(change: Change, actor: User, text: str) -> Note:
    """Add a note, unless it repeats the latest one. Raises ValidationError."""
    if not (text := text.strip()):
        raise ValidationError({"text": _("Escreva a nota.")})
    stored = _locked([change]).select_related("document").get()
    if repeated := _repeated(stored, actor, text):
        return repeated
    [note] = _write_notes([stored], actor, text)
    _audit([stored], actor, "CHANGE.NOTED", note=text)
    return note


@atomic_with_retries
def approve_all(changes: Collection[Change], actor: User, *, even_if_rejected: bool = False) -> int:
    """Approve the changes that are still pending."""
    statuses = [Change.Status.PENDING, *([Change.Status.REJECTED] if even_if_rejected else [])]
    shown, writes = _lock_shown(changes, statuses), Writes()
    details = {"undoes_rejection": True} if any(each.status == Change.Status.REJECTED for each in shown) else {}
    for change, history in shown.items():
        writes.documents.append(history.document)
        writes.apply(change, history)
    writes.save()
    return _save_decided(list(shown), actor, "CHANGE.APPROVED", **details)


@atomic_with_retries
def reject_all(changes: Collection[Change], actor: User) -> int:
    """Reject the changes that are still pending."""
    pending = list(_lock_shown(changes, [Change.Status.PENDING]))
    for change in pending:
        change.status = Change.Status.REJECTED
    return _save_decided(pending, actor, "CHANGE.REJECTED")


@atomic_with_retries
def review_all(changes: Collection[Change], actor: User, note: str = "") -> int:
    """Mark changes as reviewed. The first reviewer is kept, but one who only approved or rejected is replaced."""
    reviewed, note = list(_locked(changes).select_related("document")), note.strip()
    now = timezone.now()
    for change in reviewed:
        if change.reviewed_at in (None, change.decided_at):
            change.reviewed_by, change.reviewed_at = actor, now
    update_rows(reviewed, _REVIEWED)
    if note:
        _write_notes([change for change in reviewed if not _repeated(change, actor, note)], actor, note)
    return _audit(reviewed, actor, "CHANGE.REVIEWED", note=note)


def _repeated(change: Change, actor: User, text: str) -> Note | None:
    last = change.notes.last() if change.review_note == text else None
    return last if last and last.author_id == actor.pk else None


def _write_notes(changes: Sequence[Change], actor: User, text: str) -> list[Note]:
    for change in changes:
        change.review_note = text
    update_rows(changes, ["review_note"])
    now = timezone.now()
    return Note.objects.bulk_create(Note(change=change, author=actor, text=text, created_at=now) for change in changes)


def _decide_one(decide: Decision, change: Change, actor: User) -> None:
    done = decide([change], actor)
    change.refresh_from_db(fields=[*_DECIDED, *_REVIEWED, "shown_until"])
    if not done:
        refusal = _("Esta mudança não está mais pendente (situação: %(status)s).")
        gone = _("A fonte já não exibe este texto.") if change.shown_until and not change.withdrawal else ""
        raise NotPendingError(f"{refusal % {'status': change.get_status_display()}} {gone}".strip())


def _lock_shown(changes: Collection[Change], statuses: Collection[str]) -> dict[Change, History]:
    """Lock and reload the changes that the source still shows, each with its document's history."""
    known = histories({change.document_id for change in changes}, lock=True)
    shown = _locked(changes).filter(status__in=statuses, shown_until=None)
    found = {}
    for change in shown.select_related("snapshot").defer("snapshot__packed_reading"):
        found[change] = history = known[change.document_id]
        change.document = history.document
    return found


def _locked(changes: Collection[Change]) -> QuerySet[Change]:
    stored = Change.with_minor.filter(pk__in=[change.pk for change in changes]).defer("provisions", "links")
    return stored.order_by("pk").select_for_update(no_key=True, of=["self"])


def _save_decided(changes: Sequence[Change], actor: User, action: str, **details: object) -> int:
    now = timezone.now()
    for change in changes:
        change.decided_by, change.decided_at = actor, now
        if change.reviewed_at is None:
            change.reviewed_by, change.reviewed_at = actor, now
    update_rows(changes, [*_DECIDED, *_REVIEWED])
    changes_decided.send(Change, changes=changes)
    return _audit(changes, actor, action, **details)


def _audit(changes: Sequence[Change], actor: User, action: str, **details: object) -> int:
    log.append(
        [log.draft(action, actor, each.document.source_id, change=each.pk, url=each.url, **details) for each in changes]
    )
    return len(changes)
