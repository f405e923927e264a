"""The tick: start what is due, and put right whatever a crash or a lost message left behind."""

import time
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.db.rows import update_rows
from monitor.common.clients import redis_client
from monitor.engine.queue import vacuum
from monitor.engine.queue.leases import free_expired
from monitor.engine.queue.waking import wake, wake_stage
from monitor.engine.runs import clock, locks
from monitor.engine.runs.planning import advance, idle_runs
from monitor.engine.runs.scheduling import next_time
from monitor.engine.runs.starting import start
from monitor.models import Job, Monitoring, Run
from monitor.schedule import ScheduleError

BATCH_SIZE = 250
TICK_BUDGET_SECONDS = 4
LOCK_RENEWAL_SECONDS = 15
BAD_SCHEDULE_RETRY = timedelta(hours=6)
DUE_FIELDS = {Run.Kind.SYNC: "next_check_at", Run.Kind.RECONCILIATION: "next_reconciliation_at"}


def tick() -> None:
    clock.recover()
    free_expired()
    advance(list(idle_runs().values_list("pk", flat=True)[:BATCH_SIZE]))
    for stage in Job.Stage:
        if Job.objects.filter(stage=stage, holder=None, not_before__lte=Now()).exists():
            wake_stage(stage, insist=True)  # the unanswered call may have been lost
    ends_at = time.monotonic() + TICK_BUDGET_SECONDS
    for kind in DUE_FIELDS:
        while start_due(kind, timezone.now()) == BATCH_SIZE and time.monotonic() < ends_at:
            pass
    if redis_client().set("datta:sources:locks-renewed", 1, nx=True, ex=LOCK_RENEWAL_SECONDS):
        locks.renew()
        clock.review_schedules()
    if vacuum.is_needed():
        wake("monitor.tidy")


@transaction.atomic
def start_due(kind: Run.Kind, now: datetime) -> int:
    """Start one batch, moving each source's next time in the same transaction. A busy source stays due."""
    field = DUE_FIELDS[kind]
    running = Run.objects.filter(status=Run.Status.RUNNING)
    free = Monitoring.objects.filter(~Exists(running.filter(connection=OuterRef("pk"))), **{f"{field}__lte": now})
    locked = free.select_for_update(skip_locked=True, no_key=True, of=["self"]).select_related("connection")
    due = list(locked.order_by(field)[:BATCH_SIZE])
    # A manual check may have started between the query's snapshot and its lock.
    busy = set(running.filter(connection__in=[row.pk for row in due]).values_list("connection", flat=True))
    runs = [_advance_schedule(monitoring, kind, now) for monitoring in due if monitoring.pk not in busy]
    update_rows(due, [field])
    start([run for run in runs if run])
    return len(due)


def _advance_schedule(monitoring: Monitoring, kind: Run.Kind, now: datetime) -> Run | None:
    field = DUE_FIELDS[kind]
    run = Run(connection=monitoring.connection, kind=kind, trigger=Run.Trigger.SCHEDULED)
    schedule = monitoring.schedule
    try:
        schedule.check()
        if not schedule.allows(now):
            setattr(monitoring, field, schedule.next_opening(now))
            return None
        setattr(monitoring, field, next_time(monitoring, kind, now))
    except ScheduleError as error:
        setattr(monitoring, field, now + BAD_SCHEDULE_RETRY)
        run.abort(_("A agenda gravada é inválida: %(reason)s") % {"reason": error})
    return run
