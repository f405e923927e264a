"""The Redis lock of a running sync. It only mirrors the database's unique index, which decides."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from redis import RedisError
from redis.client import Pipeline

from monitor.common.clients import redis_client
from monitor.models import Run

logger = logging.getLogger(__name__)

KEY = "datta:sources:sync-lock:{}"
LIFETIME = 600


def hold(runs: Iterable[Run]) -> None:
    with _pipeline() as pipeline:
        for run in runs:
            pipeline.set(KEY.format(run.connection_id), run.pk, ex=LIFETIME)


def release(runs: Iterable[Run]) -> None:
    with _pipeline() as pipeline:
        for run in runs:
            pipeline.delete(KEY.format(run.connection_id))


def renew() -> None:
    """Renew the lock of each running sync, and clear those that have none."""
    held = {key.decode() for key in redis_client().scan_iter(KEY.format("*"), count=1000)}
    running = list(Run.objects.filter(status=Run.Status.RUNNING).only("connection_id"))
    hold(running)
    if orphans := held - {KEY.format(run.connection_id) for run in running}:
        redis_client().delete(*orphans)


@contextmanager
def _pipeline() -> Iterator[Pipeline]:
    pipeline = redis_client().pipeline(transaction=False)
    yield pipeline
    try:
        pipeline.execute()
    except RedisError as error:
        logger.warning("Sync locks will be put right when Redis is back: %s", error)
