"""Waiting for a run to end. Postgres says whether it has; Redis only says when to look."""

import time
from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction
from redis import RedisError
from redis.client import PubSub

from monitor.common.clients import redis_client
from monitor.models import Run

CHANNEL = "datta:runs:ended:{}"
LOOK_SECONDS = 1.0  # in case the message is lost


def announce_end(runs: Sequence[Run]) -> None:
    def publish() -> None:
        pipeline = redis_client().pipeline(transaction=False)
        for run in runs:
            pipeline.publish(CHANNEL.format(run.pk), "")
        with suppress(RedisError):
            pipeline.execute()

    transaction.on_commit(publish)


def wait_for_end(run: Run, seconds: float) -> None:
    """Return as soon as the run has ended, or after these seconds. The caller reads the run again."""
    deadline = time.monotonic() + seconds
    running = Run.objects.filter(pk=run.pk, status=Run.Status.RUNNING)
    with redis_client().pubsub() as messages:
        # Redis confirms the subscription with a message, so the run is looked at again once no end can be missed.
        with suppress(RedisError):
            messages.subscribe(CHANNEL.format(run.pk))
        while running.exists() and (left := deadline - time.monotonic()) > 0:
            _pause(messages, min(left, LOOK_SECONDS))


def _pause(messages: PubSub, seconds: float) -> None:
    try:
        messages.get_message(timeout=seconds)
    except RedisError:
        time.sleep(seconds)
