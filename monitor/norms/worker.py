"""The norms pass: changes at once, and the rest when syncs leave the workers free. Many workers may run it."""

import time
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from ingestion import norms
from ingestion.db.claims import Claims, log_fault
from ingestion.reading import READER_VERSION
from monitor.engine.queue.background import TASK_SECONDS, WORKERS, BackgroundPass, Sweep
from monitor.engine.queue.waking import is_stopping, wake
from monitor.models.norms import AnalysisClaim
from monitor.norms import queue, storing
from monitor.norms.hints import names_for
from monitor.norms.steps import Step, next_steps

TASK = "norms.analyse"
BATCH_SIZE = 48
BATCH_SECONDS = 0.5  # past this, what was read is stored and the rest is given back
CATCH_UP_SECONDS = 10
POLL_SECONDS = 0.1
SWEEP = Sweep(f"datta:norms:swept:{norms.NORMS_VERSION}.{READER_VERSION}", queue.add_outdated, every_seconds=600)


def run_batch() -> bool:
    """Handle some waiting documents, the urgent ones first. False when there were none."""
    return _run(queue.URGENT) or _run(queue.ALL)


BACKLOG = BackgroundPass(TASK, queue.ALL.has_work, run_batch, SWEEP)


def on_runs_closed(**_: Any) -> None:
    if queue.URGENT.has_work():
        wake(TASK, WORKERS)
    else:
        BACKLOG.call_if_free()


def work() -> None:
    SWEEP.run_if_due()  # first, since an urgent act looks in the backlog for the laws that it amends
    ends_at = time.monotonic() + TASK_SECONDS
    while not is_stopping() and _run(queue.URGENT):
        if time.monotonic() > ends_at:
            wake(TASK)
            return
    BACKLOG.work()


def _run(waiting: Claims[AnalysisClaim], *, may_catch_up: bool = True) -> bool:
    claims = {claim.pk: claim for claim in waiting.take(BATCH_SIZE)}
    if not claims:
        return waiting.has_work()  # another worker took the same ones
    held, names = list(claims), cache(names_for)
    ends_at, plain = time.monotonic() + BATCH_SECONDS, []
    for step in next_steps(held):
        if len(claims) < len(held) and time.monotonic() > ends_at:
            break
        del claims[step.document.pk]
        try:
            context = step.document.source.context
            step.read(names(context.pk if context.restricted else None))
            if step.new_amendments and may_catch_up:
                _read_amended_laws(step, held)
        except Exception:
            _log_failure(step)
            continue
        if step.concerns_a_norm:
            _store_each([step])
        else:
            plain.append(step)
    _store_each(plain)
    waiting.give_back(list(claims.values()))
    return True


def _read_amended_laws(step: Step, held: Collection[int]) -> None:
    """A law that is still in the backlog is not yet known for what it is, and its followers would not be told."""
    unread = queue.unread_candidates({each.norm for each in step.new_amendments}).exclude(document__in=held)
    untroubled = unread.exclude(document__in=AnalysisClaim.objects.filter(attempts__gt=1).values("document"))
    waiting, ends_at = queue.claims_on(untroubled), time.monotonic() + CATCH_UP_SECONDS
    while time.monotonic() < ends_at and untroubled.exists():
        if not _run(waiting, may_catch_up=False):
            time.sleep(POLL_SECONDS)  # another worker has them


def _store_each(steps: Sequence[Step]) -> None:
    if not steps:
        return None
    try:
        storing.store(steps)
    except Exception:
        if len(steps) == 1:
            return _log_failure(steps[0])
        for step in steps:
            _store_each([step])


def _log_failure(step: Step) -> None:
    """Its claim stays, and is the wait before the next attempt."""
    log_fault("Reading the norms of document %d failed", step.document.pk)
