"""What the alerts' worker has left to do. It is woken when a run closes, and at each tick while work is left."""

from typing import Any

from django.db.models import QuerySet

from monitor.alerts.sending.retries import DUE, pending
from monitor.common.clients import redis_client
from monitor.engine.queue.waking import wake
from monitor.models import Detection, Run
from monitor.models.alerts import NormFollowUp
from monitor.triage.models import AssigneeNotice

TASK = "alerts.work"
SWEPT_KEY = "datta:alerts:swept"


def unrouted() -> QuerySet[Detection]:
    return Detection.objects.filter(routed=False).exclude(run__status=Run.Status.RUNNING)


def unassessed() -> QuerySet[Run]:
    return Run.objects.filter(assessed=False).exclude(status=Run.Status.RUNNING)


def call(**_: Any) -> None:
    wake(TASK)


def call_if_needed(**_: Any) -> None:
    backlogs = (pending().filter(DUE), unassessed(), unrouted(), NormFollowUp.objects.due(), AssigneeNotice.due())
    if not redis_client().exists(SWEPT_KEY) or any(rows.exists() for rows in backlogs):
        call()
