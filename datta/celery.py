"""Celery only wakes workers: the work itself waits in Postgres, so a lost or repeated message does no harm."""

import os
import warnings
from typing import Any

from celery import Celery, signals
from django.db import close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "datta.settings")

TICK_SECONDS = 2

app = Celery("datta")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_default_queue="control",
    task_routes={
        "monitor.fetch": {"queue": "fetch"},
        "monitor.ingest": {"queue": "ingest"},
        "monitor.tidy": {"queue": "ingest"},
        "search.*": {"queue": "ingest"},
        "norms.*": {"queue": "ingest"},
        "accounts.*": {"queue": "fetch"},  # these two wait on the network, which must not delay a tick
        "proof.*": {"queue": "fetch"},
        "reports.*": {"queue": "ingest"},
        "alerts.*": {"queue": "deliver"},
    },
    task_ignore_result=True,
    task_publish_retry=False,
    # A busy process must leave the next message to an idle one. Late acknowledgement would do that too, but a
    # worker that loses Redis in mid-task can then come back with a message that it never acknowledges, and stall.
    worker_disable_prefetch=True,
    worker_cancel_long_running_tasks_on_connection_loss=False,  # running tasks go on without Redis
    worker_enable_remote_control=False,
    worker_max_memory_per_child=600_000,  # KiB: a restart frees the memory that a huge file took
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 3, "max_retries": 0},
    beat_scheduler="datta.scheduler:Scheduler",
    beat_schedule={
        "dispatch": {"task": "monitor.dispatch", "schedule": TICK_SECONDS, "options": {"expire_seconds": 10}},
        "recheck identities": {"task": "accounts.recheck", "schedule": 60, "options": {"expire_seconds": 300}},
        "timestamp if due": {"task": "proof.timestamp", "schedule": 60, "options": {"expire_seconds": 300}},
    },
    CELERY_DB_REUSE_MAX=1_000_000,
)
app.set_default()
app.autodiscover_tasks()


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Celery replaces Django's logging unless this signal has a receiver."""


@signals.celeryd_after_setup.connect
def quiet_advice_on_cancelling(**_: Any) -> None:
    """Celery repeats this warning at each lost connection. Its set-up resets warning filters, so ours is added late."""
    warnings.filterwarnings("ignore", r"(?s).*worker_cancel_long_running_tasks_on_connection_loss")


@signals.task_prerun.connect
def drop_dead_connections(**_: Any) -> None:
    close_old_connections()
