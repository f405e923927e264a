"""Runs the workers' own loops in the test's process, on real Postgres, Redis and HTTP. Needs `transactional_db`."""

import time

from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest.worker import ingest_due
from monitor.engine.runs.starting import request_run
from monitor.models import Run
from monitor.sources.service import context_named, ensure_source


def work(timeout=30):
    """Until no run is left."""
    deadline = time.monotonic() + timeout
    while Run.objects.filter(status="RUNNING").exists():
        assert time.monotonic() < deadline, "a run never ended"
        fetch_due()
        ingest_due()


def add_source(url, **values):
    """A source whose first sync has ended."""
    connection, _ = ensure_source(None, url=url, context=context_named("Testes"), **values)
    work()
    return connection


def sync(connection, kind=Run.Kind.SYNC):
    run = request_run(connection, None, kind)
    work()
    run.refresh_from_db()
    return run


def reconcile(connection):
    return sync(connection, Run.Kind.RECONCILIATION)


def outcomes(run):
    """The outcome of each path that the run checked."""
    return {"/" + check.target.url.split("/", 3)[3]: check.outcome for check in run.checks.all()}
