"""Writing and verifying the hash-chained log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.contrib.auth.models import AbstractBaseUser
from django.db import connection, transaction
from django.utils import timezone

from audit.locks import advisory_lock
from audit.models import AuditEvent

GENESIS = "0" * 64

_operator: ContextVar[tuple[str, dict[str, str]] | None] = ContextVar("operator", default=None)
_postponed: ContextVar[list[AuditEvent] | None] = ContextVar("postponed", default=None)


@contextmanager
def operated_by(name: str, **details: str) -> Iterator[None]:
    """Inside it, an event with no actor takes this name, and every event takes these details."""
    previous = _operator.set((name, details))
    try:
        yield
    finally:
        _operator.reset(previous)


def record(action: str, actor: AbstractBaseUser | None, source_id: int | None = None, **details: Any) -> AuditEvent:
    """Append one event. Call it last in its transaction, as `append`."""
    append([event := draft(action, actor, source_id, **details)])
    return event


@contextmanager
def atomic() -> Iterator[None]:
    """A transaction that ends by appending the events of `record_last`. An inner one leaves that to the outer."""
    events: list[AuditEvent] = []
    with transaction.atomic():
        previous = _postponed.set(events)
        try:
            yield
        finally:
            _postponed.reset(previous)
        if not transaction.get_rollback():
            _append_last(events)


def record_last(action: str, actor: AbstractBaseUser | None, **details: Any) -> None:
    """For a step that slow work may follow: inside `atomic`, the chain is not locked until that work is done."""
    _append_last([draft(action, actor, **details)])


def draft(action: str, actor: AbstractBaseUser | None, source_id: int | None = None, **details: Any) -> AuditEvent:
    """An event for `append`; no actor means DATTA itself, or whoever `operated_by` names."""
    operator, circumstances = _operator.get() or ("", {})
    name = actor.get_username() if actor else operator
    return AuditEvent(action=action, actor=name, source_id=source_id, details=_as_stored(circumstances | details))


def append(events: Sequence[AuditEvent]) -> None:
    """The chain stays locked until the caller's transaction ends, so call this last in it."""
    if not events:
        return
    with transaction.atomic():
        advisory_lock("audit chain")
        now, previous = timezone.now(), head()
        for event in events:
            event.occurred_at, event.previous_hash = now, previous
            event.hash = previous = event.computed_hash()
        AuditEvent.objects.bulk_create(events)


def head() -> str:
    """In plain SQL, since the ORM leaves out the events that the request's user may not see."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT hash FROM audit_auditevent ORDER BY id DESC LIMIT 1")
        return str(row[0]) if (row := cursor.fetchone()) else GENESIS


def broken_links() -> Iterator[AuditEvent]:
    """Yield each event that was altered, or that follows a missing one."""
    expected = GENESIS
    for event in AuditEvent.objects.order_by("id").iterator():
        if event.previous_hash != expected or event.hash != event.computed_hash():
            yield event
        expected = event.hash


def _append_last(events: list[AuditEvent]) -> None:
    if (postponed := _postponed.get()) is None:
        append(events)
    else:
        postponed.extend(events)


def _as_stored(value: Any) -> Any:
    """The value as jsonb will give it back, so that the hash can be computed again."""
    if isinstance(value, dict):
        return {_as_stored(str(key)): _as_stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_stored(item) for item in value]
    if value is None or isinstance(value, int):
        return value
    return str(value).replace("\0", "\ufffd").encode(errors="replace").decode()
