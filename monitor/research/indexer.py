"""When the indexer works: whenever syncs leave the workers free, and for a short turn when they never do."""

import time
from typing import Any

from django.db import connection

from ingestion.search.indexing import EDITION, flag_other_editions, has_work, index_batch
from monitor.common.clients import redis_client
from monitor.engine.queue.waking import JOBS_PER_CALL, is_stopping, wake

TASK = "search.index"
SHIFT_SECONDS = 5
PATIENCE_SECONDS = 10
TURN_SECONDS = 2
INDEXERS = 2  # called at each tick while there is work; they take different documents

WAITING_KEY = "datta:search:waiting-since"
EDITION_KEY = f"datta:search:edition:{EDITION}"

_SYNCS_ARE_BUSY = "SELECT EXISTS (SELECT FROM monitor_job WHERE holder IS NOT NULL OR not_before <= now())"


def call(**_: Any) -> None:
    if has_work() and not _syncs_are_busy():
        wake(TASK, INDEXERS * JOBS_PER_CALL)


def call_if_needed(**_: Any) -> None:
    if has_work():
        wake(TASK, INDEXERS * JOBS_PER_CALL)
    elif not redis_client().exists(EDITION_KEY):
        wake(TASK)


def work() -> None:
    redis = redis_client()
    if not redis.exists(EDITION_KEY):
        flag_other_editions()
        redis.set(EDITION_KEY, 1, ex=3600)
    started = time.monotonic()
    insists_for = TURN_SECONDS if _syncs_are_busy() and _has_waited_enough() else 0
    while not is_stopping() and (time.monotonic() - started < insists_for or not _syncs_are_busy()):
        redis.delete(WAITING_KEY)
        if not index_batch():
            return
        if time.monotonic() - started > SHIFT_SECONDS:
            wake(TASK)
            return


def _syncs_are_busy() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_SYNCS_ARE_BUSY)
        return bool(cursor.fetchone()[0])


def _has_waited_enough() -> bool:
    """True for one caller only, once the indexer has been turned away for PATIENCE_SECONDS."""
    redis, now = redis_client(), time.time()
    redis.set(WAITING_KEY, now, nx=True, ex=3600)
    return abs(now - float(redis.get(WAITING_KEY) or now)) >= PATIENCE_SECONDS and bool(redis.delete(WAITING_KEY))
