"""The ingest task: read the answers whose bytes changed, then store each batch in one transaction."""

import logging
import time
from collections.abc import Sequence

from django.db import InterfaceError, OperationalError

from ingestion.db.rows import update_rows
from ingestion.versions.recording import histories
from monitor.engine.ingest.answers import Answer, interpret
from monitor.engine.ingest.asides import with_asides_compared
from monitor.engine.ingest.reconciling import examine, reconcile
from monitor.engine.ingest.storing import save_links, store
from monitor.engine.queue import claims
from monitor.engine.queue.leases import Lease
from monitor.engine.queue.waking import is_stopping, wake_stage
from monitor.engine.runs import verdicts
from monitor.engine.runs.planning import advance, enqueue
from monitor.models import Job

logger = logging.getLogger(__name__)

BATCH_SIZE = 128
BATCH_BYTES = 8 * 1024 * 1024
BATCH_SECONDS = 1  # past this, what was read is stored and the rest is offered to other workers
SHIFT_SECONDS = 10


def ingest_due() -> None:
    ends_at = time.monotonic() + SHIFT_SECONDS
    with Lease(Job.Stage.INGEST) as lease:
        while not is_stopping() and (jobs := lease.claim(claims.to_ingest(BATCH_SIZE, most_bytes=BATCH_BYTES))):
            _ingest(lease, jobs)
            advance({job.run_id for job in jobs})
            if time.monotonic() > ends_at:
                wake_stage(Job.Stage.INGEST)
                break


def _ingest(lease: Lease, jobs: list[Job]) -> None:
    if len(jobs) > 1 and (suspects := [job for job in jobs if job.crashes]):
        lease.give_back(lease.held.exclude(pk=suspects[0].pk))
        jobs = suspects
    try:
        _write(lease, _read(lease, jobs))
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("Storing %d answers failed", len(jobs), extra=jobs[0].run.log_context)
        if len(jobs) > 1:
            lease.give_back(lease.held, blame=True)
        else:
            fresh = lease.load([jobs[0].pk])
            _write(lease, [Answer(job, verdict=verdicts.internal_error(job, error)) for job in fresh])


def _read(lease: Lease, jobs: Sequence[Job]) -> list[Answer]:
    """The slow part, done outside any transaction."""
    known = histories([job.target.document_id for job in jobs if job.target.document_id])
    ends_at = time.monotonic() + BATCH_SECONDS
    answers: list[Answer] = []
    for job in sorted(jobs, key=lambda job: job.size):
        if answers and time.monotonic() > ends_at:
            lease.give_back(lease.held.exclude(pk__in=[answer.job.pk for answer in answers]))
            break
        answers.append(interpret(job, known.get(job.target.document_id or 0)))
    answers = with_asides_compared(answers)
    examine([answer for answer in answers if answer.job.run.is_reconciliation and not answer.harvest.waits_for])
    return sorted(answers, key=lambda answer: answer.job.position)


def _write(lease: Lease, answers: list[Answer]) -> None:
    with lease.writing([answer.job for answer in answers]) as ours:
        answers = [answer for answer in answers if answer.job.pk in ours]
        _set_waiting([answer for answer in answers if answer.harvest.waits_for])
        answers = [answer for answer in answers if not answer.harvest.waits_for]
        enqueue((answer.job.run, answer.harvest.requests) for answer in answers)
        reconcile([answer for answer in answers if answer.job.run.is_reconciliation])
        store([answer for answer in answers if not answer.job.run.is_reconciliation])


def _set_waiting(answers: Sequence[Answer]) -> None:
    """Their bytes stay in their jobs, which `planning` hands back once what they wait for has ended."""
    save_links(answers)
    for answer in answers:
        job = answer.job
        job.stage, job.waits_for, job.holder, job.lease_until = Job.WAITING, answer.harvest.waits_for, None, None
    update_rows([answer.job for answer in answers], ["stage", "waits_for", "holder", "lease_until"])
