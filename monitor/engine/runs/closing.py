"""Ending a run with a status that its checks justify."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet
from django.db.models.base import Model
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import ngettext

from ingestion.db.rows import update_rows
from ingestion.models import Change
from monitor.collectors.protocol import TOLERATED, UNTRIED
from monitor.engine.runs import locks
from monitor.engine.runs.cookies import forget_cookies
from monitor.engine.runs.waiting import announce_end
from monitor.engine.runs.waivers import end_waivers
from monitor.models import Check, Detection, Finding, Monitoring, Outcome, Problem, Run, Target
from monitor.models.runs import UNVERIFIED

logger = logging.getLogger(__name__)

runs_closed = Signal()  # sent with `runs`, inside the transaction that closes them

CAUSES_SHOWN = 3
FAILING = "failing"  # in a closed run's state: the targets that kept it from being clean
RESULT_FIELDS = (
    *Run.PROGRESS_FIELDS,
    *("status", "aborted", "finished_at", "pages_checked", "pages_failed", "documents_new", "documents_changed"),
    *("missing", "extra", "different"),
)


class Failure(NamedTuple):
    target_id: int
    url: str
    problem: str
    error: str


def close(runs: Sequence[Run]) -> None:
    if not runs:
        return
    outcomes = _count(Check.objects.filter(run__in=runs), "outcome")
    changes = _count(Detection.objects.filter(run__in=runs, change__minor=False), "change__kind")
    findings = _count(Finding.objects.filter(run__in=[run for run in runs if run.is_reconciliation]), "kind")
    for run in runs:
        _total(run, outcomes[run.pk], changes[run.pk], findings[run.pk])
        _explain(run, _failures(run) if run.pages_failed or run.state.get(UNTRIED) else [])
        if dead := outcomes[run.pk][Outcome.BROKEN]:
            run.note = f"{run.note} {ngettext('%d link morto.', '%d links mortos.', dead) % dead}".strip()
        run.status, run.finished_at = _status(run), timezone.now()
        logger.info("%s ended %s with %d checks", run.kind, run.status, run.pages_checked, extra=run.log_context)
    update_rows(runs, RESULT_FIELDS)
    latest = [
        Monitoring(pk=run.connection_id, last_check_at=run.finished_at, last_sync_id=run.pk)
        for run in runs
        if not run.is_reconciliation
    ]
    update_rows(latest, ["last_check_at", "last_sync"])
    forget_cookies(runs)
    locks.release(runs)
    end_waivers([run for run in runs if not run.is_reconciliation])
    announce_end(runs)
    runs_closed.send(Run, runs=runs)


def _count(rows: QuerySet[Model], field: str) -> defaultdict[int, Counter[str]]:
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for run_id, value, count in rows.order_by().values_list("run_id", F(field)).annotate(count=Count("*")):
        counts[run_id][value] = count
    return counts


def _total(run: Run, outcomes: Counter[str], changes: Counter[str], findings: Counter[str]) -> None:
    run.pages_checked = outcomes.total()
    run.pages_failed = sum(outcomes[outcome] for outcome in UNVERIFIED)
    run.documents_new = changes[Change.Kind.NEW]
    run.documents_changed = changes.total() - run.documents_new
    run.missing = findings[Finding.Kind.MISSING]
    run.extra = findings[Finding.Kind.EXTRA]
    run.different = findings[Finding.Kind.DIFFERENT] + findings[Finding.Kind.DAMAGED]


def _failures(run: Run) -> list[Failure]:
    """The failures that keep the run from being clean, newest first. Tolerated ones are marked as left out."""
    checks = run.checks.filter(outcome__in=UNVERIFIED).order_by("target__failures", "pk")
    is_left_out = Q(target__replaced_by__isnull=False) | Q(target__waiver__isnull=False)
    if not run.aborted:
        run.pages_failed -= checks.filter(is_left_out | Q(target__in=run.state.get(TOLERATED, ()))).update(
            outcome=Outcome.LEFT_OUT
        )
    untried = Target.objects.filter(pk__in=run.state.get(UNTRIED, ())).order_by("pk")
    rows = [
        *checks.values_list("target", "target__url", "problem", "error"),
        *untried.values_list("pk", "url", "problem", "error"),
    ]
    return list(starmap(Failure, rows))


def _explain(run: Run, failures: Sequence[Failure]) -> None:
    run.state = {name: value for name, value in run.state.items() if name not in (TOLERATED, UNTRIED)}
    causes = [run.error]
    if failures:
        run.state[FAILING] = [failure.target_id for failure in failures]
        run.problem = Counter(failure.problem for failure in failures).most_common(1)[0][0]
    elif run.list_emptied or run.error:
        run.problem = run.problem or (Problem.STRUCTURE if run.list_emptied else Problem.OTHER)
    if failures and not run.aborted:
        text = ngettext("%d endereço não foi verificado.", "%d endereços não foram verificados.", len(failures))
        causes += [text % len(failures), *(f"{each.url}: {each.error}" for each in failures[:CAUSES_SHOWN])]
    run.error = "\n".join(filter(None, [*causes, page_limit_message(run)]))


def page_limit_message(run: Run) -> str:
    if not run.pages_skipped:
        return ""
    text = ngettext(
        "O limite de %(limit)d páginas por sync deixou %(count)d endereço sem verificar.",
        "O limite de %(limit)d páginas por sync deixou %(count)d endereços sem verificar.",
        run.pages_skipped,
    )
    return text % {"limit": run.connection.max_pages, "count": run.pages_skipped}


def _status(run: Run) -> Run.Status:
    if run.aborted:
        return Run.Status.FAILED
    if run.is_reconciliation:
        if run.missing or run.extra or run.different:
            return Run.Status.DRIFTED
        return Run.Status.FAILED if run.error else Run.Status.MATCHED
    if run.error:
        return Run.Status.PARTIAL
    return Run.Status.COMPLETED if run.documents_new or run.documents_changed else Run.Status.NO_CHANGES
