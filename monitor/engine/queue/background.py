"""When a background pass runs: whenever syncs leave the workers free, and briefly every so often if they never do.

Make one `BackgroundPass`, call its `work` from the Celery task of that name, and connect its `on_tick` to
`waking.ticked`. `ingestion.db.claims` shows how to write its `has_work` and `run_batch`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.db.models.functions import Now

from monitor.common.clients import redis_client
from monitor.common.garbage import free_last_batch
from monitor.engine.queue.waking import is_stopping, wake
from monitor.models import Job

TASK_SECONDS = 5  # after this, a task ends and queues another, so that other tasks get the process
LONGEST_WAIT_SECONDS = 10  # for syncs to leave the workers free
FORCED_SECONDS = 2  # of work after such a wait
WORKERS = 2


@dataclass(frozen=True)
class Sweep:
    """A periodic search for documents that an earlier edition of a pass handled, to queue them again."""

    key: str  # in Redis; it names the edition, so that a new one sweeps at once
    run: Callable[[], object]
    every_seconds: int

    def is_due(self) -> bool:
        return not redis_client().exists(self.key)

    def run_if_due(self) -> None:
        if self.is_due():
            self.run()
            redis_client().set(self.key, 1, ex=self.every_seconds)


@dataclass(frozen=True)
class BackgroundPass:
    task: str
    has_work: Callable[[], bool]
    run_batch: Callable[[], bool]  # returns False when nothing was waiting
    sweep: Sweep

    def on_tick(self, **_: Any) -> None:
        if not self._call_if_needed() and self.sweep.is_due():
            wake(self.task)

    def _call_if_needed(self) -> bool:
        """Wake workers if there is work, and say whether there is."""
        if needed := self.has_work():
            wake(self.task, WORKERS)
        return needed

    def call_if_free(self, **_: Any) -> None:
        if not _syncs_are_busy():
            self._call_if_needed()

    def work(self) -> None:
        self.sweep.run_if_due()
        started, key = time.monotonic(), f"datta:{self.task}:waiting-since"
        forced_for = FORCED_SECONDS if _syncs_are_busy() and _has_waited_enough(key) else 0
        while not is_stopping() and (time.monotonic() - started < forced_for or not _syncs_are_busy()):
            redis_client().delete(key)
            if not self.run_batch():
                return
            free_last_batch()
            if time.monotonic() - started > TASK_SECONDS:
                wake(self.task)
                return


def _syncs_are_busy() -> bool:
    return Job.objects.filter(Q(holder__isnull=False) | Q(not_before__lte=Now())).exists()


def _has_waited_enough(key: str) -> bool:
    """True for only one of the workers that ask."""
    redis, now = redis_client(), time.time()
    redis.set(key, now, nx=True, ex=3600)
    return abs(now - float(redis.get(key) or now)) >= LONGEST_WAIT_SECONDS and bool(redis.delete(key))
