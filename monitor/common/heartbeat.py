"""Signs of life from the scheduler and from each queue, kept in Redis until they go stale."""

from contextlib import suppress

from django.conf import settings
from django.db import Error, connection
from psycopg.errors import DiskFull
from redis import RedisError

from monitor.common.clients import redis_client

KEY = "datta:heartbeat:{}"
SCHEDULER = "scheduler"
QUEUES = ("control", "fetch", "ingest", "deliver")
FULL_DISK = "full-disk"  # kept like a heartbeat, but it says that a write failed for lack of space
STARTING = "starting"  # while this lasts, a silent part may only be starting
BEATS_PER_TIMEOUT = 4
CLOCK_SLACK_MS = 5000


def beat(part: str) -> None:
    with suppress(RedisError):  # without Redis the part is rightly shown as down
        timeout_ms = int(settings.DATTA_HEARTBEAT_TIMEOUT * 1000)
        redis_client().set(KEY.format(part), timeout_ms, px=timeout_ms)


def is_starting() -> bool:
    with suppress(RedisError):
        return bool(redis_client().exists(KEY.format(STARTING)))
    return False


def is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error and error.__cause__, DiskFull)


def queues_due() -> list[str]:
    """The queues that have been quiet for long enough to be asked for a sign of life."""
    fresh_ms = settings.DATTA_HEARTBEAT_TIMEOUT * 1000 * (1 - 1 / BEATS_PER_TIMEOUT)
    return [queue for queue, left_ms in zip(QUEUES, _time_left(*QUEUES), strict=True) if left_ms < fresh_ms]


def _time_left(*parts: str) -> list[int]:
    """Milliseconds until each beat goes stale. More than its timeout means that the clock went back: 0."""
    pipeline = redis_client().pipeline(transaction=False)
    for part in parts:
        pipeline.get(KEY.format(part))
        pipeline.pttl(KEY.format(part))
    answers = pipeline.execute()
    beats = zip(answers[::2], answers[1::2], strict=True)
    return [left if timeout and 0 < left <= int(timeout) + CLOCK_SLACK_MS else 0 for timeout, left in beats]


def status() -> dict[str, bool]:
    """Whether each part is alive: "database", "redis", "scheduler" and "worker:QUEUE"."""
    names = [SCHEDULER, *(f"worker:{queue}" for queue in QUEUES)]
    try:
        (full, *beats), redis = _time_left(FULL_DISK, SCHEDULER, *QUEUES), True
    except RedisError:
        full, beats, redis = 0, [0] * len(names), False
    stores = {"database": not full and _database_answers(), "redis": redis}
    return stores | dict(zip(names, map(bool, beats), strict=True))


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        connection.close()
        return False
    return True
