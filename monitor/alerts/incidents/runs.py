"""What the way each run ended says about its source."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.alerts.containment import contained
from monitor.alerts.incidents import wording
from monitor.alerts.incidents.ledger import Ledger, ledger
from monitor.alerts.models import Incident
from monitor.models import Check, Finding, Outcome, Problem, Run

Kind = Incident.Kind

RUNS_PER_BATCH = 500
FINDINGS_SHOWN = 5


class Evidence(NamedTuple):
    """By run, its commonest problem; by source, the change that waits for a curator to say if it is real."""

    problems: dict[int, str]
    doubts: dict[int, int]


def unassessed() -> QuerySet[Run]:
    return Run.objects.filter(assessed=False).exclude(status=Run.Status.RUNNING)


def assess_closed_runs() -> bool:
    """Assess one batch, oldest first, and say whether there may be more."""
    if not unassessed().exists():
        return False
    with ledger() as book:
        runs = list(unassessed().select_related("connection").defer("state").order_by("pk")[:RUNS_PER_BATCH])
        telling = [run for run in runs if not run.cancelled and not run.connection.archived_at]
        book.load(connection__in={run.connection_id for run in telling})
        evidence = _evidence([run for run in telling if run.error])
        for run in telling:
            _assess(book, run, evidence)
        Run.objects.filter(pk__in=[run.pk for run in runs]).update(assessed=True)
    return len(runs) == RUNS_PER_BATCH


def _assess(book: Ledger, run: Run, evidence: Evidence) -> None:
    book.resolve(f"overdue:{run.connection_id}", tell=not _failed(run))
    with contained(f"Assessing run {run.pk}"):
        (_assess_reconciliation if run.is_reconciliation else _assess_sync)(book, run, evidence)
        return
    detail = run.error or _("Não foi possível avaliar o resultado desta verificação.")
    book.report(wording.about(run.connection, f"check:{run.connection_id}", Kind.SYNC_FAILED, detail, run=run))


def _evidence(runs: Sequence[Run]) -> Evidence:
    failed = Check.objects.filter(run__in=runs).exclude(problem="").exclude(outcome=Outcome.BROKEN)
    counted = failed.values_list("run_id", "problem").annotate(count=Count("*")).order_by("count", "problem")
    doubted = Change.objects.filter(
        status=Change.Status.PENDING, document__source__in=[run.connection_id for run in runs]
    ).exclude(doubt="")
    return Evidence(
        {run_id: problem for run_id, problem, _count in counted}, dict(doubted.values_list("document__source", "pk"))
    )


def _failed(run: Run) -> bool:
    """The page limit, which is the error's last line, has an incident of its own."""
    causes = len(run.error.splitlines()) - bool(run.pages_skipped)
    return bool(run.aborted or run.pages_failed or run.list_emptied or causes > 0)


def _assess_sync(book: Ledger, run: Run, evidence: Evidence) -> None:
    source = run.connection
    if run.pages_skipped:
        detail = run.error.splitlines()[-1]
        book.report(wording.about(source, f"limit:{source.pk}", Kind.PAGE_LIMIT, detail, run=run))
    if _failed(run):
        _report_failure(book, run, _failure(run, f"check:{source.pk}", evidence))
        return
    book.resolve(f"check:{source.pk}")
    if not run.pages_skipped:
        book.resolve(f"limit:{source.pk}")
    drift = book.open.get(f"drift:{source.pk}")
    if drift and not drift.state["damaged"]:
        book.resolve(drift.topic)


def _report_failure(book: Ledger, run: Run, failure: Incident) -> None:
    """One bad URL, long known, must not hide that many, or the whole source, have since stopped answering."""
    known = book.open.get(failure.topic)
    told = known.state if known else {}
    has_grown = not told.get("total") and (run.aborted or run.pages_failed > 2 * max(told.get("failed", 0), 1))
    if known and has_grown:
        book.remind(known)
    if has_grown or not known:
        failure.state = {"total": run.aborted, "failed": run.pages_failed}
    book.report(failure)


def _failure(run: Run, topic: str, evidence: Evidence) -> Incident:
    problem = evidence.problems.get(run.pk) or (Problem.STRUCTURE if run.list_emptied else "")
    kind, advice = wording.BY_PROBLEM[Problem(problem)] if problem else (None, wording.UNKNOWN_CAUSE)
    if run.is_reconciliation:
        kind = Kind.RECONCILIATION_FAILED
    kind = kind or (Kind.SYNC_FAILED if run.aborted else Kind.URLS_FAILING)
    doubt = evidence.doubts.get(run.connection_id)
    return wording.about(
        run.connection,
        topic,
        kind,
        run.error or _("A página raiz, que listava documentos, não lista mais nenhum."),
        advice=f"{advice} {wording.DOUBT}" if doubt else str(advice),
        run=run,
        change_id=doubt,
    )


def _assess_reconciliation(book: Ledger, run: Run, evidence: Evidence) -> None:
    source_id = run.connection_id
    if run.missing or run.extra or run.different:
        book.report(_drift(run))
    elif not _failed(run):
        book.resolve(f"drift:{source_id}")
    if not _failed(run):
        book.resolve(f"reconciliation:{source_id}")
    elif f"check:{source_id}" not in book.open:
        book.report(_failure(run, f"reconciliation:{source_id}", evidence))


def _drift(run: Run) -> Incident:
    counts = _(
        "A reconciliação encontrou diferenças. Faltantes: %(missing)d; sobrando: %(extra)d; diferentes: %(different)d."
    )
    lines = [counts % vars(run), *(f"{found.subject}: {found.detail}" for found in run.findings.all()[:FINDINGS_SHOWN])]
    damaged = run.findings.filter(kind=Finding.Kind.DAMAGED).exists()
    topic = f"drift:{run.connection_id}"
    drift = wording.about(run.connection, topic, Kind.DRIFT, "\n".join(lines), run=run, state={"damaged": damaged})
    if damaged:
        drift.advice = str(wording.DAMAGED)
    return drift
