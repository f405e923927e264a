"""Whether each part of DATTA is alive, and how much work is waiting. Each figure reads only open or recent rows."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import Error
from django.db.models import Count, Min, QuerySet
from django.utils import timezone

from monitor.alerts.routing.reach import unreadable_channels
from monitor.alerts.sending.retries import pending
from monitor.common import heartbeat
from monitor.common.faults import SECRET_KEY
from monitor.models import Check, Job, Monitoring, Run

RECENT = timedelta(hours=1)
LONGEST_RUN = timedelta(days=1)  # how far back to look for runs that ended recently


class Backlog(NamedTuple):
    size: int
    age: float  # seconds since its oldest item fell due


def parts_alive() -> dict[str, bool]:
    """`heartbeat.status()`, and whether the secret key decrypts every channel, without which it gets no alert."""
    alive = heartbeat.status()
    if alive["database"]:
        with suppress(Error):  # before the migrations have run
            alive[SECRET_KEY] = not unreadable_channels()
    return alive


def queues() -> dict[str, Backlog]:
    """The work waits in Postgres; Celery's own queues only hold wake-up calls."""
    waiting = Job.objects.filter(holder=None)
    backlogs = {stage: _backlog(waiting.filter(stage=stage), "not_before") for stage in Job.Stage.values}
    return backlogs | {"deliver": _backlog(pending(), "next_attempt_at")}


def overdue_sources() -> Backlog:
    """A source that is still being checked is not waiting for the scheduler."""
    return _backlog(Monitoring.objects.exclude(pk__in=running().values("connection")), "next_check_at")


def running() -> QuerySet[Run]:
    return Run.objects.filter(status=Run.Status.RUNNING)


def recent_runs() -> QuerySet[Run]:
    now = timezone.now()
    return Run.objects.filter(started_at__gt=now - LONGEST_RUN, finished_at__range=(now - RECENT, now))


def recent_checks() -> QuerySet[Check]:
    runs = [*running().values_list("pk", flat=True), *recent_runs().values_list("pk", flat=True)]
    return Check.objects.filter(run__in=runs, checked_at__gt=timezone.now() - RECENT)


def _backlog(rows: QuerySet[Any], due: str) -> Backlog:
    now = timezone.now()
    found = rows.filter(**{f"{due}__lte": now}).aggregate(size=Count("*"), oldest=Min(due))
    oldest: datetime = found["oldest"] or now
    return Backlog(found["size"], (now - oldest).total_seconds())
