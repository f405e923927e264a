from typing import Any

import bs4.dammit  # noqa: F401  The readers import it on first use; a pool shares it from here.
from celery import shared_task, signals

from ingestion.db.backend import DatabaseWrapper
from monitor.common import heartbeat
from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest.worker import ingest_due
from monitor.engine.queue import vacuum
from monitor.engine.queue.waking import CALL_LIFETIME, announce_stop, ticked
from monitor.engine.runs.dispatch import tick

LONGEST_INGESTION = 2 * 3600
FROZEN_AFTER = "25s"


@shared_task(name="monitor.dispatch")
def dispatch() -> None:
    heartbeat.beat("control")
    tick()
    for queue in heartbeat.queues_due():
        sign_of_life.apply_async((queue,), queue=queue, expires=CALL_LIFETIME)
    ticked.send_robust(None)


@shared_task(name="monitor.fetch")
def fetch() -> None:
    fetch_due()


@shared_task(name="monitor.ingest", time_limit=LONGEST_INGESTION)
def ingest() -> None:
    ingest_due()


@shared_task(name="monitor.tidy")
def vacuum_jobs() -> None:
    vacuum.vacuum_jobs()


@shared_task(name="monitor.sign_of_life")
def sign_of_life(queue: str) -> None:
    heartbeat.beat(queue)


@signals.after_task_publish.connect(sender=dispatch.name)
def note_the_scheduler(**_: Any) -> None:
    heartbeat.beat(heartbeat.SCHEDULER)


@signals.task_failure.connect
def note_a_full_disk(exception: BaseException, **_: Any) -> None:
    """A full database cannot store an incident about itself, so the sign goes to Redis."""
    if heartbeat.is_full_disk(exception):
        heartbeat.beat(heartbeat.FULL_DISK)


@signals.worker_shutting_down.connect
def drain(**_: Any) -> None:
    announce_stop()


@signals.worker_init.connect
def guard_against_freezing(**_: Any) -> None:
    """A worker frozen inside a transaction must not keep its locks."""
    DatabaseWrapper.idle_transaction_limit = FROZEN_AFTER
