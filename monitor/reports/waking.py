"""When a worker is called to make the scheduled reports."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from monitor.engine.queue.waking import wake
from monitor.reports.models import ReportSchedule
from monitor.reports.schedules import next_time

TASK = "reports.make"


def due() -> QuerySet[ReportSchedule]:
    return ReportSchedule.objects.filter(attempt_at__lte=timezone.now())


def call_if_needed(**_: Any) -> None:
    if due().exists():
        wake(TASK)


def resume(now: datetime, **_: Any) -> None:
    """After the clock is set back, bring forward the reports that it had put in the future."""
    for schedule in ReportSchedule.objects.all():
        if (moment := next_time(schedule, now)) < schedule.next_at:
            ReportSchedule.objects.filter(pk=schedule.pk).update(next_at=moment, attempt_at=moment, reported_until=None)
