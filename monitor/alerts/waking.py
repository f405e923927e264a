"""Waking the alerts' worker: at once when a run closes, and at each tick if anything was left behind."""

from typing import Any

from django.db import connection

from monitor.common.clients import redis_client
from monitor.engine.queue.waking import wake

TASK = "alerts.work"
SWEPT_KEY = "datta:alerts:swept"

# Asked at every tick, so it is spared the cost of building three querysets.
_HAS_WORK = """
SELECT EXISTS (SELECT FROM alerts_delivery WHERE status = 'PENDING' AND next_attempt_at <= now())
    OR EXISTS (SELECT FROM monitor_run WHERE NOT assessed AND status <> 'RUNNING')
    OR EXISTS (SELECT FROM monitor_detection JOIN monitor_run run ON run.id = run_id
               WHERE NOT routed AND status <> 'RUNNING')
"""


def call(**_: Any) -> None:
    wake(TASK)


def call_if_needed(**_: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_HAS_WORK)
        if cursor.fetchone()[0] or not redis_client().exists(SWEPT_KEY):
            call()
