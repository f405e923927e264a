"""Opening and resolving a source's incidents from the outcome of each sync and reconciliation."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.alerts.error_isolation import contained
from monitor.alerts.incidents.batch import IncidentBatch, incident_batch
from monitor.alerts.waking import unassessed
from monitor.alerts.wording import advice
from monitor.engine.runs.closing import FAILING, page_limit_message
from monitor.models import Finding, Problem, Run
from monitor.models.alerts import Incident

Kind = Incident.Kind
Doubts = dict[int, int]  # by source, the change that waits for a curator to say if it is real

RUNS_PER_BATCH = 500
FINDINGS_SHOWN = 5


def assess_closed_runs() -> bool:
    """Assess one batch, oldest first, and say whether there may be more."""
    if not unassessed().exists():
        return False
    with incident_batch() as batch:
        runs = list(unassessed().select_related("connection").order_by("pk")[:RUNS_PER_BATCH])
        relevant = [run for run in runs if not run.cancelled and not run.connection.archived_at]
        batch.load(connection__in={run.connection_id for run in relevant})
        doubts = _doubts([run for run in relevant if run.error])
        for run in relevant:
            _assess(batch, run, doubts)
        Run.objects.filter(pk__in=[run.pk for run in runs]).update(assessed=True)
    return len(runs) == RUNS_PER_BATCH


def _assess(batch: IncidentBatch, run: Run, doubts: Doubts) -> None:
    batch.resolve(f"overdue:{run.connection_id}", tell=not _failed(run))
    with contained(f"Assessing run {run.pk}"):
        (_assess_reconciliation if run.is_reconciliation else _assess_sync)(batch, run, doubts)
        return
    detail = run.error or _("Não foi possível avaliar o resultado desta verificação.")
    batch.report(advice.about(run.connection, f"check:{run.connection_id}", Kind.SYNC_FAILED, detail, run=run))


def _doubts(runs: Sequence[Run]) -> Doubts:
    pending = Change.objects.filter(
        status=Change.Status.PENDING, document__source__in=[run.connection_id for run in runs]
    )
    return dict(pending.exclude(doubt="").values_list("document__source", "pk"))


def _failed(run: Run) -> bool:
    """The page limit has an incident of its own."""
    return bool(run.aborted or run.problem)


def _assess_sync(batch: IncidentBatch, run: Run, doubts: Doubts) -> None:
    source = run.connection
    if run.pages_skipped:
        batch.report(advice.about(source, f"limit:{source.pk}", Kind.PAGE_LIMIT, page_limit_message(run), run=run))
    elif not run.aborted:
        batch.resolve(f"limit:{source.pk}")
    if _failed(run):
        _report_failure(batch, run, _failure(run, f"check:{source.pk}", doubts))
        return
    batch.resolve(f"check:{source.pk}")
    drift = batch.open.get(f"drift:{source.pk}")
    if drift and not drift.state["damaged"] and not _still_drifts(run):
        batch.resolve(drift.topic)


def _still_drifts(run: Run) -> bool:
    """The page limit may have kept the sync from the addresses that the reconciliation found to differ."""
    return bool(run.pages_skipped) and run.connection.targets.filter(drifted=True).exists()


def _report_failure(batch: IncidentBatch, run: Run, failure: Incident) -> None:
    """If an incident is already open, send a reminder when another address or the whole source starts to fail."""
    known = batch.open.get(failure.topic)
    told = known.state if known else {}
    failing = run.state.get(FAILING, [])
    is_total = run.aborted or 0 < run.pages_checked <= run.pages_failed
    # Incidents opened by older releases have no list of addresses; theirs starts with this run.
    has_new_address = FAILING in told and not set(failing) <= set(told[FAILING])
    if known and (not told.get("total") if is_total else has_new_address):
        batch.remind(known)
    # A source that is wholly down says nothing of which addresses have recovered.
    failure.state = {"total": is_total, FAILING: told.get(FAILING, []) if is_total else failing}
    batch.report(failure)


def _failure(run: Run, topic: str, doubts: Doubts) -> Incident:
    kind, remedy = advice.BY_PROBLEM[Problem(run.problem or Problem.OTHER)]
    if run.is_reconciliation:
        kind = Kind.RECONCILIATION_FAILED
    kind = kind or (Kind.SYNC_FAILED if run.aborted else Kind.URLS_FAILING)
    doubt = doubts.get(run.connection_id)
    return advice.about(
        run.connection,
        topic,
        kind,
        run.error or _("A página raiz, que listava documentos, não lista mais nenhum."),
        advice=f"{remedy} {advice.DOUBT}" if doubt else str(remedy),
        run=run,
        change_id=doubt,
    )


def _assess_reconciliation(batch: IncidentBatch, run: Run, doubts: Doubts) -> None:
    source_id = run.connection_id
    if run.missing or run.extra or run.different:
        batch.report(_drift(run))
    elif not _failed(run):
        batch.resolve(f"drift:{source_id}")
    if not _failed(run):
        batch.resolve(f"reconciliation:{source_id}")
    elif f"check:{source_id}" not in batch.open:
        batch.report(_failure(run, f"reconciliation:{source_id}", doubts))


def _drift(run: Run) -> Incident:
    counts = _(
        "A reconciliação encontrou diferenças. Faltantes: %(missing)d; sobrando: %(extra)d; diferentes: %(different)d."
    )
    lines = [counts % vars(run), *(f"{found.subject}: {found.detail}" for found in run.findings.all()[:FINDINGS_SHOWN])]
    damaged = run.findings.filter(kind=Finding.Kind.DAMAGED).exists()
    topic = f"drift:{run.connection_id}"
    drift = advice.about(run.connection, topic, Kind.DRIFT, "\n".join(lines), run=run, state={"damaged": damaged})
    if damaged:
        drift.advice = str(advice.DAMAGED)
    return drift
