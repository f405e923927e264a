"""The background pass that keeps the search index up to date."""

from typing import Any

from ingestion.search.indexing import EDITION, flag_other_editions, has_work, index_batch
from monitor.common.clients import redis_client
from monitor.engine.queue.background import BackgroundPass
from monitor.engine.queue.waking import wake

TASK = "search.index"
EDITION_KEY = f"datta:search:edition:{EDITION}"

INDEXING = BackgroundPass(TASK, has_work, index_batch)
call = INDEXING.call_if_free


def call_if_needed(**_: Any) -> None:
    if not INDEXING.call_if_needed() and not redis_client().exists(EDITION_KEY):
        wake(TASK)


def work() -> None:
    redis = redis_client()
    if not redis.exists(EDITION_KEY):
        flag_other_editions()
        redis.set(EDITION_KEY, 1, ex=3600)
    INDEXING.work()
