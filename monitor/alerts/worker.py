"""The one loop that routes, assesses and sends."""

import logging
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import InterfaceError, OperationalError
from redis import RedisError

from monitor.alerts.clipping.closing import close_due_clippings
from monitor.alerts.incidents.channels import review_channels
from monitor.alerts.incidents.runs import assess_closed_runs
from monitor.alerts.incidents.sweeps import sweep
from monitor.alerts.norms.incidents import review_norm_incidents
from monitor.alerts.norms.reminders import remind_of_dates
from monitor.alerts.routing.follow_ups import route_follow_ups
from monitor.alerts.routing.router import route_closed_runs, route_settled_pages
from monitor.alerts.sending.sender import Sender
from monitor.alerts.service.feed_addresses import review_revoked_feeds
from monitor.alerts.triage.assignments import tell_assignees
from monitor.alerts.waking import SWEPT_KEY, call
from monitor.common.clients import redis_client
from monitor.engine.queue.waking import is_stopping

logger = logging.getLogger(__name__)

LOCK_KEY = "datta:alerts:lock"
CALLED_KEY = "datta:alerts:called"
SWEEP_SECONDS = 60
POLL_SECONDS = 0.2


def work() -> None:
    """One process at a time does this, so that the tick always finds the other free.

    The lock is only for that: two at once, after Redis is flushed, still route and claim each row once.
    """
    redis = redis_client()
    lock = redis.lock(LOCK_KEY, timeout=settings.DATTA_LEASE_SECONDS, blocking=False)
    redis.set(CALLED_KEY, 1, ex=SWEEP_SECONDS)
    if not lock.acquire():
        return
    try:
        redis.delete(CALLED_KEY)
        _work_until_idle(lock.reacquire)
    finally:
        with suppress(RedisError):
            lock.release()
    if redis.delete(CALLED_KEY):  # a call that found the lock taken may have come after the last look
        call()


def _work_until_idle(keep_lock: Callable[[], object]) -> None:
    sender = Sender()
    while not is_stopping() and (steps := _steps(keep_lock)):
        more = [_isolated(step) for step in steps]
        sender.dispatch()
        if not sender.in_progress and not any(more):
            return
        sender.collect(POLL_SECONDS)
    sender.takes_more = False
    while sender.in_progress:
        sender.collect(POLL_SECONDS)


def _steps(keep_lock: Callable[[], object]) -> list[Callable[[], bool | None]]:
    """None once the lock is lost."""
    try:
        keep_lock()
        is_sweep_due = redis_client().set(SWEPT_KEY, 1, nx=True, ex=SWEEP_SECONDS)
    except RedisError:
        return []
    sweeps = (
        [sweep, review_channels, review_revoked_feeds, review_norm_incidents, remind_of_dates, close_due_clippings]
        if is_sweep_due
        else []
    )
    return [route_closed_runs, route_follow_ups, route_settled_pages, assess_closed_runs, tell_assignees, *sweeps]


def _isolated(step: Callable[[], bool | None]) -> bool:
    """A fault in one step must not stop the others, least of all the sending."""
    try:
        return bool(step())
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        logger.exception("%s failed", step.__name__)
        return False
