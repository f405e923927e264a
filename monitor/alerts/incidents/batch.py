"""Opening and resolving incidents in bulk, each with its notices in the same transaction."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from audit.locks import advisory_lock
from ingestion.db.rows import update_rows
from monitor.accounts.visibility import unrestricted
from monitor.alerts.routing.reach import Audience
from monitor.models.alerts import Delivery, Incident

logger = logging.getLogger(__name__)

DAILY_REMINDERS = 3  # then weekly
_DESCRIPTION = ("kind", "title", "detail", "advice", "run_id", "change_id")
_SAVED = (*(name.removesuffix("_id") for name in _DESCRIPTION), "state", "seen_at", "resolved_at")


class IncidentBatch:
    """Holds the open incidents that were loaded; a topic must be loaded before it is reported or resolved."""

    def __init__(self) -> None:
        self.now = timezone.now()
        self.open: dict[str, Incident] = {}
        self._touched: dict[int, Incident] = {}
        self._resolved: set[int] = set()
        self._notices: list[tuple[Incident, Delivery.Kind]] = []

    def load(self, **conditions: Any) -> list[Incident]:
        found = Incident.objects.filter(resolved_at=None, **conditions).select_related("connection")
        fresh = [incident for incident in found if incident.pk not in self._resolved]
        return [self.open.setdefault(incident.topic, incident) for incident in fresh]

    def report(self, trouble: Incident, *, tell: bool = True) -> Incident:
        """Open it, or bring the description of the one already open on its topic up to date."""
        incident = self.open.setdefault(trouble.topic, trouble)
        if incident is trouble:
            logger.warning("Incident opened: %s", trouble.title, extra={"source": trouble.connection_id})
            if trouble.kind not in (Incident.Kind.UNSTABLE, Incident.Kind.DIVERGENT):
                trouble.remind_at = _next_reminder(trouble, self.now)
            if tell:
                self._notices.append((trouble, Delivery.Kind.OPENED))
        else:
            for name in _DESCRIPTION:
                setattr(incident, name, getattr(trouble, name))
            incident.state |= trouble.state
        incident.seen_at = self.now
        return self.keep(incident)

    def resolve(self, topic: str, *, tell: bool = True) -> None:
        if incident := self.open.pop(topic, None):
            self._resolved.add(incident.pk)
            self.keep(incident).resolved_at = max(self.now, incident.opened_at)
            if tell:
                self._notices.append((incident, Delivery.Kind.RESOLVED))

    def remind(self, incident: Incident) -> None:
        incident.reminders += 1
        incident.remind_at = _next_reminder(incident, self.now)
        self._notices.append((self.keep(incident), Delivery.Kind.REMINDER))

    def save(self) -> None:
        touched = self._touched.values()
        update_rows([incident for incident in touched if incident.pk], (*_SAVED, "reminders", "remind_at"))
        Incident.objects.bulk_create([incident for incident in touched if not incident.pk])
        if self._notices:
            audience = Audience()
            Delivery.objects.bulk_create(
                recipient.delivery(kind, incident=incident)
                for incident, kind in self._notices
                for recipient in audience.of(incident)
            )

    def keep(self, incident: Incident) -> Incident:
        """Have it saved with the others."""
        self._touched[id(incident)] = incident
        return incident


@contextmanager
def incident_batch() -> Iterator[IncidentBatch]:
    """One writer at a time, among all workers and watchdogs."""
    with transaction.atomic(), unrestricted():
        advisory_lock("incidents")
        batch = IncidentBatch()
        yield batch
        batch.save()


def _next_reminder(incident: Incident, now: datetime) -> datetime:
    return now + timedelta(days=1 if incident.reminders < DAILY_REMINDERS else 7)
