"""Telling workers that there is work. The tick repeats any call that is lost."""

import logging
import math
import mmap

from celery import current_app
from django.db import transaction
from django.dispatch import Signal
from kombu.exceptions import OperationalError
from redis import RedisError

logger = logging.getLogger(__name__)

ticked = Signal()  # sent after each tick, for other packages to wake their own workers

JOBS_PER_CALL = 16
MOST_CALLS = 8
CALL_LIFETIME = 10

# Shared with the pool's children, which Celery does not tell that the worker is stopping.
_stopping = mmap.mmap(-1, 1)


def wake(task: str, jobs: int = 1) -> None:
    """Once the current transaction commits, call as many workers as these jobs could keep busy."""

    def publish() -> None:
        try:
            for _ in range(min(math.ceil(jobs / JOBS_PER_CALL), MOST_CALLS)):
                current_app.send_task(task, expires=CALL_LIFETIME)
        except (OperationalError, RedisError) as error:
            logger.warning("Could not wake a worker for %s: %s", task, error)

    if jobs:
        transaction.on_commit(publish)


def wake_stage(stage: str, jobs: int = 1) -> None:
    wake(f"monitor.{stage}", jobs)


def announce_stop() -> None:
    _stopping[0] = 1


def is_stopping() -> bool:
    return bool(_stopping[0])
