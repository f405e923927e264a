"""The ingest task: read the pages whose bytes changed, then store each batch in one transaction."""

import logging
import time
from collections.abc import Sequence

from django.db import InterfaceError, OperationalError

from ingestion.db.rows import update_rows
from ingestion.versions.recording import histories
from ingestion.versions.snapshots import load_readings
from monitor.common.garbage import free_last_batch
from monitor.engine.ingest.interpreting import ComparedPage, interpret
from monitor.engine.ingest.minor.comparing import compare_asides
from monitor.engine.ingest.minor.site_template import learn_templates
from monitor.engine.ingest.reconciling import examine, reconcile
from monitor.engine.ingest.storing import save_links, store
from monitor.engine.queue import claims
from monitor.engine.queue.leases import Lease
from monitor.engine.queue.waking import is_stopping, wake_stage
from monitor.engine.runs import results
from monitor.engine.runs.planning import advance, enqueue
from monitor.models import Job

logger = logging.getLogger(__name__)

# A batch takes some thirty statements whatever its size, which cost as much as reading a dozen pages.
BATCH_SIZE = 200
BATCH_BYTES = 8 * 1024 * 1024
BATCH_SECONDS = 1  # past this, what was read is stored and the rest is offered to other workers
LARGEST_READING_LOADED_AHEAD = 128 * 1024
TASK_SECONDS = 10


def ingest_due() -> None:
    ends_at, most = time.monotonic() + TASK_SECONDS, BATCH_SIZE
    with Lease(Job.Stage.INGEST) as lease:
        while not is_stopping() and (jobs := lease.claim(claims.to_ingest(most, most_bytes=BATCH_BYTES))):
            stored = _ingest(lease, jobs)
            # What is given back was loaded in vain, so slow files are claimed a few at a time.
            most = max(stored, 1) if stored < len(jobs) else min(2 * most, BATCH_SIZE)
            run_ids = {job.run_id for job in jobs}
            del jobs
            free_last_batch()
            advance(run_ids)
            if time.monotonic() > ends_at:
                wake_stage(Job.Stage.INGEST)
                break


def _ingest(lease: Lease, jobs: list[Job]) -> int:
    """Returns how many were read and stored."""
    if len(jobs) > 1 and (suspects := [job for job in jobs if job.crashes]):
        lease.give_back(lease.held.exclude(pk=suspects[0].pk))
        jobs = suspects
    try:
        _write(lease, pages := _read(lease, jobs))
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("Storing %d answers failed", len(jobs), extra=jobs[0].run.log_context)
        if len(jobs) > 1:
            lease.give_back(lease.held, blame=True)
        else:
            fresh = lease.load([jobs[0].pk])
            _write(lease, [ComparedPage(job, result=results.internal_error(job, error)) for job in fresh])
        return 0
    return len(pages)


def _read(lease: Lease, jobs: Sequence[Job]) -> list[ComparedPage]:
    """The slow part, done outside any transaction."""
    known = histories([job.target.document_id for job in jobs if job.target.document_id])
    shown = [history.shown for history in known.values() if history.shown]
    load_readings(shown, most_bytes=LARGEST_READING_LOADED_AHEAD)
    ends_at = time.monotonic() + BATCH_SECONDS
    pages: list[ComparedPage] = []
    for job in sorted(jobs, key=lambda job: job.size):
        if pages and time.monotonic() > ends_at:
            lease.give_back(lease.held.exclude(pk__in=[page.job.pk for page in pages]))
            break
        pages.append(interpret(job, known.get(job.target.document_id or 0)))
    pages = _with_asides_compared(pages)
    examine([page for page in pages if page.job.run.is_reconciliation and not page.parsed.waits_for])
    return sorted(pages, key=lambda page: page.job.position)


def _with_asides_compared(pages: list[ComparedPage]) -> list[ComparedPage]:
    """The pages of a source whose template has just been learnt are read again first."""
    relearnt = learn_templates([page.aside_check for page in pages if page.aside_check])
    pages = [interpret(page.job, page.history) if page.job.connection.pk in relearnt else page for page in pages]
    compare_asides([page.aside_check for page in pages if page.aside_check])
    for page in pages:
        if page.aside_check and page.aside_check.is_reread:
            page.parsed.document = None
    return pages


def _write(lease: Lease, pages: list[ComparedPage]) -> None:
    with lease.writing([page.job for page in pages]) as ours:
        pages = [page for page in pages if page.job.pk in ours]
        _set_waiting([page for page in pages if page.parsed.waits_for])
        pages = [page for page in pages if not page.parsed.waits_for]
        enqueue((page.job.run, page.parsed.requests) for page in pages)
        reconcile([page for page in pages if page.job.run.is_reconciliation])
        store([page for page in pages if not page.job.run.is_reconciliation])


def _set_waiting(pages: Sequence[ComparedPage]) -> None:
    """Their bytes stay in their jobs, which `planning` hands back once what they wait for has ended."""
    save_links(pages)
    for page in pages:
        job = page.job
        job.stage, job.waits_for, job.holder, job.lease_until = Job.WAITING, page.parsed.waits_for, None, None
    update_rows([page.job for page in pages], ["stage", "waits_for", "holder", "lease_until"])
