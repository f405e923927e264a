"""Writing and verifying the hash-chained log."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import AbstractBaseUser
from django.db import connection, transaction
from django.utils import timezone

from audit.models import AuditEvent

GENESIS = "0" * 64


def record(action: str, actor: AbstractBaseUser | None, source_id: int | None = None, **details: Any) -> AuditEvent:
    """Append an event; no actor means DATTA itself.

    The chain stays locked until the caller's transaction ends, so call this last in it.
    """
    event = AuditEvent(
        action=action,
        actor=actor.get_username() if actor else "",
        source_id=source_id,
        details=_as_stored(details),
    )
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('audit chain'))")
        event.occurred_at = timezone.now()
        event.previous_hash = head()
        event.hash = event.computed_hash()
        event.save()
    return event


def head() -> str:
    return AuditEvent.objects.values_list("hash", flat=True).first() or GENESIS


def broken_links() -> Iterator[AuditEvent]:
    """Yield each event that was altered, or that follows a missing one."""
    expected = GENESIS
    for event in AuditEvent.objects.order_by("id").iterator():
        if event.previous_hash != expected or event.hash != event.computed_hash():
            yield event
        expected = event.hash


def _as_stored(value: Any) -> Any:
    """The value as jsonb will give it back, so that the hash can be computed again."""
    if isinstance(value, dict):
        return {_as_stored(str(key)): _as_stored(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_stored(item) for item in value]
    if value is None or isinstance(value, int):
        return value
    return str(value).replace("\0", "\ufffd").encode(errors="replace").decode()
