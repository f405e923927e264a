"""What a source's schedule was at each time, according to the audit log."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import cache
from typing import Any, Protocol

from django.db import models
from django.db.models import Q
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from audit.models import AuditEvent
from monitor.schedule import Schedule, ScheduleError

EVER = datetime.min.replace(tzinfo=UTC)
NEVER = datetime.max.replace(tzinfo=UTC)
_REGISTERED, _UPDATED, _ARCHIVED = "DISCOVERY.ENSURE_SOURCE", "SOURCE.MONITORING_UPDATED", "SOURCE.ARCHIVED"
_ALTERS_THE_SCHEDULE = Q(action=_REGISTERED, details__created=True) | Q(
    action__in=(_UPDATED, _ARCHIVED, "SOURCE.UNARCHIVED")
)


class Registered(Protocol):
    """As much of a source as its schedule's history needs."""

    pk: Any
    created_at: Any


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


def schedule_periods_of_each(sources: Sequence[Registered]) -> dict[int, list[SchedulePeriod]]:
    """By source, oldest first, from `EVER` to `NEVER` with no hole."""
    events = defaultdict(list)
    logged = AuditEvent.objects.filter(_ALTERS_THE_SCHEDULE, source_id__in=[source.pk for source in sources])
    settings = Coalesce(KT("details__after"), KT("details__monitoring"), output_field=models.TextField())
    for pk, *event in logged.order_by("id").values_list("source_id", "action", "occurred_at", "actor", settings):
        events[pk].append(event)
    rule_of = cache(_rule)
    return {source.pk: _periods(source.created_at, events[source.pk], rule_of) for source in sources}


def _periods(
    created_at: datetime, events: Iterable[Sequence[Any]], rule_of: Callable[[str | None], Schedule | Cause]
) -> list[SchedulePeriod]:
    schedules = [SchedulePeriod(EVER, NEVER, Cause.UNREGISTERED)]
    _begin(schedules, created_at, Cause.UNKNOWN, "")
    settings, archived = None, False
    for action, occurred_at, actor, stated in events:
        if action in (_REGISTERED, _UPDATED):
            settings = stated
        else:
            archived = action == _ARCHIVED
        since = created_at if action == _REGISTERED else occurred_at
        _begin(schedules, since, Cause.ARCHIVED if archived else rule_of(settings), actor)
    return [period for period in schedules if period.start < period.end]


def _begin(schedules: list[SchedulePeriod], since: datetime, rule: Schedule | Cause, actor: str) -> None:
    last = schedules[-1]
    if rule is not last.rule and rule != last.rule:
        last.end = max(since, last.start)  # the clocks of two machines may disagree
        schedules.append(SchedulePeriod(last.end, NEVER, rule, actor))


def _rule(stated: str | None) -> Schedule | Cause:
    """From the settings in JSON."""
    if not (settings := json.loads(stated or "null")):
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
