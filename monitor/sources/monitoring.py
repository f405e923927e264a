"""Reading and changing a source's schedule and policy."""

import json
from contextlib import suppress
from datetime import time, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from redis import RedisError

from audit import log
from ingestion.models import Document
from monitor.common.clients import redis_client
from monitor.engine.runs.scheduling import reschedule
from monitor.models import Connection, Monitoring
from monitor.schedule import PRESETS, ScheduleError

CACHE_KEY = "datta:sources:monitoring:{}"
CACHE_SECONDS = 300
NEVER = "never"
SHORTEST_USUAL_GAP = timedelta(minutes=5)
RECONCILIATION_PRESETS = {
    "0 0 7 * * SUN": _("Todo domingo, às 07:00"),
    "0 0 7 1 * *": _("Todo dia 1º, às 07:00"),
    NEVER: _("Só a pedido"),
}


def schedule_in_words(cron: str) -> str:
    return gettext(PRESETS[cron]) if cron in PRESETS else str(RECONCILIATION_PRESETS.get(cron or NEVER, cron))


@transaction.atomic
def update_monitoring(connection: Connection, actor: User | None, **values: Any) -> Monitoring:
    """Set any of `Monitoring.SETTINGS`. Raises ValidationError."""
    monitoring = Monitoring.objects.select_for_update(no_key=True).get(pk=connection.pk)
    before, old_schedules = settings_of(monitoring), _schedules(monitoring)
    for name in Monitoring.SETTINGS:
        setattr(monitoring, name, values.get(name, getattr(monitoring, name)))
    check_monitoring(monitoring)
    # Saving anything else must not put off a check that is already due.
    if _schedules(monitoring) != old_schedules:
        reschedule(monitoring)
    monitoring.save()
    transaction.on_commit(lambda: _cache(monitoring))
    if (after := settings_of(monitoring)) != before:
        log.record("SOURCE.MONITORING_UPDATED", actor, connection.pk, before=before, after=after)
    connection.monitoring = monitoring
    return monitoring


def check_monitoring(monitoring: Monitoring) -> None:
    monitoring.clean_fields(exclude=[f.name for f in Monitoring._meta.fields if f.name not in Monitoring.SETTINGS])
    try:
        monitoring.schedule.check()
    except ScheduleError as error:
        raise ValidationError({error.field: str(error)}) from None
    try:
        if schedule := monitoring.reconciliation_schedule:
            schedule.check()
    except ScheduleError as error:
        raise ValidationError({"reconciliation_cron": str(error)}) from None


def schedule_warnings(monitoring: Monitoring) -> list[str]:
    """A schedule this frequent is allowed, but is usually a slip in the first fields of the cron."""
    texts = (
        (monitoring.schedule, gettext("Esta agenda verifica a fonte a cada %(gap)s.")),
        (monitoring.reconciliation_schedule, gettext("Esta agenda baixa a fonte inteira a cada %(gap)s.")),
    )
    advice = gettext(
        "Isso a sobrecarrega e pode levar a um bloqueio. Em um cron de seis campos, o primeiro é o segundo."
    )
    warnings = []
    for schedule, text in texts:
        with suppress(ScheduleError):
            if schedule and (gap := schedule.shortest_gap(timezone.now())) and gap < SHORTEST_USUAL_GAP:
                minutes, seconds = divmod(gap.seconds, 60)
                warnings.append(f"{text % {'gap': f'{gap.seconds} s' if seconds else f'{minutes} min'}} {advice}")
    return warnings


def zone_of(document: Document) -> str:
    return Monitoring.objects.values_list("timezone", flat=True).get(pk=document.source_id)


def cached_settings(connection: Connection) -> dict[str, Any]:
    """The schedule and policy, for display. The dispatcher reads the database."""
    with suppress(RedisError):
        if cached := redis_client().get(CACHE_KEY.format(connection.pk)):
            return dict(json.loads(cached))
    _cache(connection.monitoring, only_if_absent=True)
    return settings_of(connection.monitoring)


def _cache(monitoring: Monitoring, *, only_if_absent: bool = False) -> None:
    with suppress(RedisError):
        value = json.dumps(settings_of(monitoring))
        redis_client().set(CACHE_KEY.format(monitoring.pk), value, ex=CACHE_SECONDS, nx=only_if_absent)


def settings_of(monitoring: Monitoring) -> dict[str, Any]:
    values = {name: getattr(monitoring, name) for name in Monitoring.SETTINGS}
    return {name: f"{value:%H:%M}" if isinstance(value, time) else value for name, value in values.items()}


def _schedules(monitoring: Monitoring) -> tuple[object, ...]:
    return monitoring.enabled, monitoring.schedule, monitoring.reconciliation_schedule
