from typing import Any

import bs4.dammit  # noqa: F401  The readers import it on first use; a pool shares it from here.
from celery import shared_task, signals
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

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
    connection_created.connect(limit_idle_transactions)


def limit_idle_transactions(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """A worker frozen inside a transaction must not keep its locks."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT set_config('idle_in_transaction_session_timeout', %s, false)", [FROZEN_AFTER])
