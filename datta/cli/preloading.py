"""Does once, before any fork, what each process would otherwise do for itself.

Python writes to every object that it uses, and a fork copies each page that it writes to. So work that runs only
once costs every fork far more memory than its result takes.
"""

import os
from functools import cache
from importlib import import_module

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.urls import get_resolver
from django.utils import translation

from datta.celery import app
from monitor.accounts.scoped_db.rules import ruled_tables
from monitor.common.clients import redis_client

_IMPORTED_LATE_BY_CELERY = (
    "billiard.heap",
    "billiard.popen_fork",
    "billiard.sharedctypes",
    "billiard.synchronize",
    "celery.app.amqp",
    "celery.app.control",
    "celery.app.events",
    "celery.app.log",
    "celery.apps.beat",
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.events.dispatcher",
    "celery.worker.autoscale",
    "celery.worker.components",
    "celery.worker.consumer",
    "celery.worker.consumer.delayed_delivery",
    "celery.worker.strategy",
    "cffi.cparser",  # with which each process of a pool asks to die with its parent
    "datta.scheduler",
    "kombu.transport.redis",
)


@cache
def for_tasks() -> None:
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every view into every worker
    for module in _IMPORTED_LATE_BY_CELERY:
        import_module(module)
    app.loader.init_worker()
    app.finalize()
    _for_queries()


@cache
def for_pages() -> None:
    import_module("datta.wsgi")
    resolver = get_resolver()
    resolver.check()  # imports every view
    with translation.override(settings.LANGUAGE_CODE):
        resolver.reverse_dict  # noqa: B018 - reading it compiles every route
    _for_queries()


@cache
def _for_queries() -> None:
    """Nothing here connects: a fork must not inherit a connection."""
    connection.ops.compiler("SQLCompiler")
    connection.get_connection_params()  # builds psycopg's adapters
    redis_client()
    ruled_tables()
    for model in apps.get_models():
        model._base_manager.all().query.sql_with_params()  # fills the model's caches of fields and columns
