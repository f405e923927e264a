"""Telling workers that there is work. The tick repeats any call that is lost."""

import logging
import mmap
from collections.abc import Callable
from contextlib import suppress

from celery import current_app
from django.db import transaction
from django.dispatch import Signal
from kombu.exceptions import OperationalError
from redis import RedisError

from monitor.common.clients import redis_client

logger = logging.getLogger(__name__)

ticked = Signal()  # sent after each tick, for other packages to wake their own workers

CALL_LIFETIME = 10
UNANSWERED_KEY = "datta:calls:unanswered:{}"
UNANSWERED_SECONDS = 1

# Shared with the pool's children, which Celery does not tell that the worker is stopping.
_stopping = mmap.mmap(-1, 1)


def wake(task: str, workers: int = 1) -> None:
    """Call them once the current transaction commits."""
    _call_on_commit(task, lambda: workers)


def wake_stage(stage: str, *, insist: bool = False) -> None:
    """Call one worker, unless a call is still unanswered. A worker that finds plenty to do calls the next."""

    def is_needed() -> bool:
        return bool(redis_client().set(UNANSWERED_KEY.format(stage), 1, nx=not insist, ex=UNANSWERED_SECONDS))

    _call_on_commit(f"monitor.{stage}", is_needed)


def answer_call(stage: str) -> None:
    """A worker says so before it looks for jobs, so that it finds those for which no one else was called."""
    with suppress(RedisError):
        redis_client().delete(UNANSWERED_KEY.format(stage))


def _call_on_commit(task: str, count_calls: Callable[[], int]) -> None:
    def publish() -> None:
        try:
            for _ in range(count_calls()):
                current_app.send_task(task, expires=CALL_LIFETIME)
        except (OperationalError, RedisError) as error:
            logger.warning("Could not wake a worker for %s: %s", task, error)

    transaction.on_commit(publish)


def announce_stop() -> None:
    _stopping[0] = 1


def is_stopping() -> bool:
    return bool(_stopping[0])
