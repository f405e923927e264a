"""Ending a run with a status that its checks justify."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Count, F, QuerySet
from django.db.models.base import Model
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import ngettext

from ingestion.models import Change
from ingestion.rows import update_rows
from monitor.engine import locks
from monitor.models import Check, Detection, Finding, Monitoring, Outcome, Run
from monitor.models.runs import UNVERIFIED

logger = logging.getLogger(__name__)

runs_closed = Signal()  # sent with `runs`, inside the transaction that closes them

CAUSES_SHOWN = 3
RESULT_FIELDS = (
    *Run.PROGRESS_FIELDS,
    *("status", "aborted", "finished_at", "pages_checked", "pages_failed", "documents_new", "documents_changed"),
    *("missing", "extra", "different"),
)


def close(runs: Sequence[Run]) -> None:
    if not runs:
        return
    outcomes = _count(Check.objects.filter(run__in=runs), "outcome")
    changes = _count(Detection.objects.filter(run__in=runs, change__minor=False), "change__kind")
    findings = _count(Finding.objects.filter(run__in=[run for run in runs if run.is_reconciliation]), "kind")
    for run in runs:
        _total(run, outcomes[run.pk], changes[run.pk], findings[run.pk])
        _explain(run, broken=outcomes[run.pk][Outcome.BROKEN])
        run.status, run.finished_at = _status(run), timezone.now()
        logger.info("%s ended %s with %d checks", run.kind, run.status, run.pages_checked, extra=run.log_context)
    update_rows(runs, RESULT_FIELDS)
    latest = [
        Monitoring(pk=run.connection_id, last_check_at=run.finished_at, last_sync_id=run.pk)
        for run in runs
        if not run.is_reconciliation
    ]
    update_rows(latest, ["last_check_at", "last_sync"])
    locks.release(runs)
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


def _explain(run: Run, broken: int) -> None:
    causes = [run.error]
    if run.pages_failed and not run.aborted:
        failed = run.checks.filter(outcome__in=UNVERIFIED).order_by("pk").values_list("target__url", "error")
        text = ngettext("%d endereço não foi verificado.", "%d endereços não foram verificados.", run.pages_failed)
        causes += [text % run.pages_failed, *(f"{url}: {error}" for url, error in failed[:CAUSES_SHOWN])]
    if run.pages_skipped:
        text = ngettext(
            "O limite de %(limit)d páginas por sync deixou %(count)d endereço sem verificar.",
            "O limite de %(limit)d páginas por sync deixou %(count)d endereços sem verificar.",
            run.pages_skipped,
        )
        causes.append(text % {"limit": run.connection.max_pages, "count": run.pages_skipped})
    run.error = "\n".join(filter(None, causes))
    if broken:
        run.note = f"{run.note} {ngettext('%d link quebrado.', '%d links quebrados.', broken) % broken}".strip()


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
