"""What a source's schedule was at each time, according to the audit log."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from audit.models import AuditEvent
from monitor.models import Connection
from monitor.schedule import Schedule, ScheduleError

EVER = datetime.min.replace(tzinfo=UTC)
NEVER = datetime.max.replace(tzinfo=UTC)
ACTIONS = ("DISCOVERY.ENSURE_SOURCE", "SOURCE.MONITORING_UPDATED", "SOURCE.ARCHIVED", "SOURCE.UNARCHIVED")


class Cause(models.TextChoices):
    """Why a stretch of time is not covered."""

    UNREGISTERED = "UNREGISTERED", _("Fonte ainda não cadastrada")
    DISABLED = "DISABLED", _("Monitoramento desligado")
    ARCHIVED = "ARCHIVED", _("Fonte arquivada")
    UNKNOWN = "UNKNOWN", _("Sem agenda válida na auditoria")
    WAITING = "WAITING", _("À espera de uma verificação")
    MISSED = "MISSED", _("Não verificada no prazo")
    PARTIAL = "PARTIAL", _("Verificação parcial")
    FAILED = "FAILED", _("Verificação falhou")


@dataclass
class SchedulePeriod:
    """From `start` to `end`, the source's schedule, or the reason why it had none."""

    start: datetime
    end: datetime
    rule: Schedule | Cause
    actor: str = ""

    @property
    def schedule(self) -> Schedule | None:
        return self.rule if isinstance(self.rule, Schedule) else None

    @property
    def idle(self) -> Cause | None:
        return self.rule if isinstance(self.rule, Cause) else None


def schedule_periods_of_each(connections: Sequence[Connection]) -> dict[int, list[SchedulePeriod]]:
    """By source, oldest first, from `EVER` to `NEVER` with no hole."""
    events = defaultdict(list)
    ids = [connection.pk for connection in connections]
    for event in AuditEvent.objects.filter(source_id__in=ids, action__in=ACTIONS).order_by("id"):
        events[event.source_id].append(event)
    return {connection.pk: _periods(connection, events[connection.pk]) for connection in connections}


def _periods(connection: Connection, events: Sequence[AuditEvent]) -> list[SchedulePeriod]:
    schedules = [SchedulePeriod(EVER, NEVER, Cause.UNREGISTERED)]
    _begin(schedules, connection.created_at, Cause.UNKNOWN, "")
    settings, archived = None, False
    for event in events:
        since = event.occurred_at
        if event.action == "SOURCE.MONITORING_UPDATED":
            settings = event.details["after"]
        elif event.action != "DISCOVERY.ENSURE_SOURCE":
            archived = event.action == "SOURCE.ARCHIVED"
        elif event.details.get("created"):
            settings, since = event.details.get("monitoring"), connection.created_at
        _begin(schedules, since, Cause.ARCHIVED if archived else _rule(settings), event.actor)
    return [period for period in schedules if period.start < period.end]


def _begin(schedules: list[SchedulePeriod], since: datetime, rule: Schedule | Cause, actor: str) -> None:
    last = schedules[-1]
    if rule != last.rule:
        last.end = max(since, last.start)  # the clocks of two machines may disagree
        schedules.append(SchedulePeriod(last.end, NEVER, rule, actor))


def _rule(settings: Mapping[str, Any] | None) -> Schedule | Cause:
    if not settings:
        return Cause.UNKNOWN
    if not settings["enabled"]:
        return Cause.DISABLED
    start, end = (time.fromisoformat(settings[n]) if settings[n] else None for n in ("window_start", "window_end"))
    schedule = Schedule(settings["cron"], settings["timezone"], start, end)
    try:
        schedule.check()
    except ScheduleError:
        return Cause.UNKNOWN
    return schedule
