"""Recovering from a clock that ran ahead and was set back, which leaves stored times in the future."""

import logging
import socket
import time
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Model
from django.dispatch import Signal
from django.utils import timezone

from ingestion.models import AsideState, Document
from ingestion.search.models import Progress
from ingestion.versions.clock_repair import database_time, rewind
from monitor.common.clients import redis_client
from monitor.engine.queue.leases import unlocked
from monitor.engine.runs.scheduling import next_time
from monitor.models import Connection, Job, Monitoring, Run, Target
from monitor.schedule import ScheduleError

logger = logging.getLogger(__name__)

# Sent with `now`, also when the clock only may have gone back. Receivers correct what is dated too far ahead.
clock_went_back = Signal()

TOLERANCE = timedelta(seconds=30)  # a smaller step back is over before it matters
READINGS_KEY = "datta:clock:readings"
REPAIRED_KEY = "datta:clock:repaired"
DOCUMENTS_PER_TICK = 500
LONGEST_INDEXING_WAIT = timedelta(hours=2)
# Waits are counted from these.
_PAST_TIMES: tuple[tuple[type[Model], str], ...] = (
    (Connection, "created_at"),
    (Monitoring, "last_check_at"),
    (Target, "problem_since"),
    (Target, "failed_at"),
    (AsideState, "since"),
)
_SCHEDULE = ("cron", "reconciliation_cron", "timezone", "window_start", "window_end")


def recover() -> None:
    """Called at each tick. It also repairs after Redis was emptied, since a jump may have gone unseen."""
    redis, now = redis_client(), database_time()
    readings = {"database": now.timestamp(), "redis": redis.time()[0], f"host:{socket.gethostname()}": time.time()}
    earlier = dict(zip(readings, redis.hmget(READINGS_KEY, list(readings)), strict=True))
    behind = [name for name, at in earlier.items() if at and float(at) - readings[name] > TOLERANCE.total_seconds()]
    if behind:
        logger.warning("The clock went back (%s): correcting the times that lie ahead", ", ".join(behind))
        redis.delete(REPAIRED_KEY)
    if "redis" in behind:
        _drop_expiring_keys()
    redis.hset(READINGS_KEY, mapping=dict(readings.items()))
    if not redis.exists(REPAIRED_KEY) and _repair(now):
        redis.set(REPAIRED_KEY, 1)


def review_schedules() -> None:
    """Finds future times that came with no jump of this clock, as from a backup or another machine."""
    if _resume_schedules():
        redis_client().delete(REPAIRED_KEY)


def _repair(now: datetime) -> bool:
    """Returns False if some documents are left for the next tick."""
    ahead = now + TOLERANCE
    _resume_schedules()
    _resume_jobs(now)
    for model, name in _PAST_TIMES:
        model._base_manager.filter(**{f"{name}__gt": ahead}).update(**{name: now})
    Progress.objects.filter(not_before__gt=now + LONGEST_INDEXING_WAIT).update(not_before=None)
    clock_went_back.send_robust(None, now=now)
    return _rewind_documents(now)


def _resume_schedules() -> int:
    """A source that waits for longer than its schedule allows may have missed a check, so it is due at once."""
    now, resumed = timezone.now(), 0
    scheduled = Monitoring.objects.exclude(next_check_at=None)
    groups = scheduled.values(*_SCHEDULE, "connection__strategy", "connection__connector")
    for group in groups.annotate(check=Max("next_check_at"), reconciliation=Max("next_reconciliation_at")):
        latest_check, latest_reconciliation = group.pop("check"), group.pop("reconciliation")
        connection = Connection(strategy=group["connection__strategy"], connector=group["connection__connector"])
        example = Monitoring(connection=connection, **{name: group[name] for name in _SCHEDULE})
        try:
            check, reconciliation = (
                next_time(example, kind, now + TOLERANCE) for kind in (Run.Kind.SYNC, Run.Kind.RECONCILIATION)
            )
        except ScheduleError:
            check = reconciliation = None  # the bad schedule is reported when the source is next due
        if check and latest_check > check:
            resumed += scheduled.filter(**group, next_check_at__gt=check).update(next_check_at=now)
        if reconciliation and latest_reconciliation and latest_reconciliation > reconciliation:
            late = scheduled.filter(**group, next_reconciliation_at__gt=reconciliation)
            resumed += late.update(next_reconciliation_at=next_time(example, Run.Kind.RECONCILIATION, now))
    return resumed


@transaction.atomic
def _resume_jobs(now: datetime) -> None:
    """A host's pause is kept in Redis, and a live worker renews its lease, so trying early does no harm."""
    ahead = now + TOLERANCE
    unlocked(Job.objects.filter(not_before__gt=ahead)).update(not_before=now)
    unlocked(Job.objects.filter(fetched_at__gt=ahead)).update(fetched_at=now)
    unlocked(Job.objects.filter(lease_until__gt=ahead + TOLERANCE)).update(lease_until=ahead)


@transaction.atomic
def _rewind_documents(now: datetime) -> bool:
    """A source with a running sync is skipped, since its pages in the queue would then look outdated."""
    running = Run.objects.filter(status=Run.Status.RUNNING)
    ahead = Document.objects.filter(verified_at__gt=now + TOLERANCE)
    free = ahead.exclude(source__in=running.values("connection")).order_by("pk")
    if batch := list(free.select_for_update(no_key=True, skip_locked=True)[:DOCUMENTS_PER_TICK]):
        rewind(batch, now)
    return not (ahead.exists() or running.filter(started_at__gt=now + TOLERANCE).exists())


def _drop_expiring_keys() -> None:
    """Redis keeps the time at which a key expires. All such keys are paces, locks and caches, which come back."""
    redis = redis_client()
    for key in redis.scan_iter("datta:*", count=1000):
        if not key.startswith(b"datta:heartbeat:") and redis.ttl(key) >= 0:
            redis.delete(key)
