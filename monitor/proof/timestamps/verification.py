"""Checking the chain's timestamps, and saying which events they leave unproved."""

import base64
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from audit.models import AuditEvent
from monitor.common.dates import local_time
from monitor.proof.timestamps.authority import TimestampError, stamped_at
from monitor.proof.timestamps.service import STAMPED, head_file

LATE = timedelta(days=2)


class TimestampReview:
    """Read `faults`, then `remarks`.

    Whoever rewrites the chain can delete its stamps and get new ones, but only with a later date. An outage looks the
    same, so a late stamp is a remark and not a fault.
    """

    def __init__(self) -> None:
        self._sound: list[tuple[int, datetime]] = []  # the id of each stamped head, and when
        self._unchecked = 0

    def faults(self) -> Iterator[str]:
        for event in AuditEvent.objects.filter(action=STAMPED).order_by("pk").iterator(chunk_size=100):
            try:
                self._check(event)
            except (TimestampError, KeyError, TypeError, ValueError) as error:
                text = _("O carimbo do tempo do evento de auditoria %(id)d não vale: %(reason)s.")
                yield text % {"id": event.pk, "reason": error}

    def faults_of_copy(self, head: str, answer: bytes) -> Iterator[str]:
        """For a stamp that was kept away from the database."""
        try:
            at = stamped_at(head_file(head), answer)
        except TimestampError as error:
            yield _("O carimbo do tempo informado não vale: %(reason)s.") % {"reason": error}
        else:
            if (last := _id_of(head)) is not None:
                self._sound.append((last, at))

    def remarks(self) -> Iterator[str]:
        if self._unchecked:
            yield _("Aviso: sem DATTA_TIMESTAMP_CA, a assinatura dos carimbos do tempo não foi conferida.")
        elif self._sound or settings.DATTA_TIMESTAMP_URL:
            yield from self._delays()
        if self._sound:
            text = _("Carimbos do tempo conferidos: %(count)d. O último é de %(time)s.")
            yield text % {"count": len(self._sound), "time": local_time(max(at for _last, at in self._sound))}

    def _check(self, event: AuditEvent) -> None:
        head = event.details["head"]
        if (last := _id_of(head)) is None:
            raise TimestampError(_("o hash carimbado não está na auditoria, que foi reescrita"))
        if settings.DATTA_TIMESTAMP_CA:
            self._sound.append((last, stamped_at(head_file(head), base64.b64decode(event.details["answer"]))))
        else:
            self._unchecked += 1

    def _delays(self) -> Iterator[str]:
        covered = 0
        for last, at in sorted(self._sound, key=lambda stamp: stamp[1]):
            if last > covered and (since := _first_after(covered)) and at - since > LATE:
                text = _(
                    "Aviso: eventos desde %(since)s só foram carimbados em %(time)s, e até lá podiam ser reescritos."
                )
                yield text % {"since": local_time(since), "time": local_time(at)}
            covered = max(covered, last)
        if (since := _first_after(covered)) and timezone.now() - since > LATE:
            text = _("Aviso: os eventos desde %(since)s não têm carimbo do tempo. Rode `datta timestamp`.")
            yield text % {"since": local_time(since)}


def _id_of(head: str) -> int | None:
    """Found through the event that follows it, since only `previous_hash` has an index."""
    if head == log.GENESIS:
        return 0
    following = AuditEvent.objects.filter(previous_hash=head).first()
    last = (AuditEvent.objects.filter(pk__lt=following.pk) if following else AuditEvent.objects.all()).first()
    return last.pk if last and last.hash == head else None


def _first_after(event_id: int) -> datetime | None:
    return AuditEvent.objects.filter(pk__gt=event_id).values_list("occurred_at", flat=True).last()
