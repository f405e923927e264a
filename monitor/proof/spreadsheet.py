"""The whole report as one table, whose first column says what each row records."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.common.spreadsheets import csv_response
from monitor.models import Outcome
from monitor.models.alerts import Delivery
from monitor.proof.service import Report, each
from monitor.proof.wording import gap_in_words, period_in_words


class Row(NamedTuple):
    record: object
    start: datetime | None
    end: datetime | None = None
    result: object = ""
    url: str = ""
    http_status: int | None = None
    person: object = ""
    detail: object = ""
    run: int | None = None
    change: int | None = None
    incident: int | None = None


def report_csv(report: Report) -> StreamingHttpResponse:
    header = [_("Registro"), _("Início"), _("Fim"), _("Resultado"), _("Endereço"), _("Status HTTP"), _("Quem")]
    header += [_("Detalhe"), _("Nº da execução"), _("Nº da mudança"), _("Nº do incidente")]
    return csv_response(f"{report.file_name('cobertura')}.csv", header, in_local_time(report, _rows(report)))


def in_local_time(report: Report, rows: Iterable[Iterable[object]]) -> Iterator[list[object]]:
    """With the offset, so that an hour that the clocks repeat is not ambiguous."""
    zone = report.zone
    for row in rows:
        yield [cell.astimezone(zone).isoformat(" ", "seconds") if isinstance(cell, datetime) else cell for cell in row]


def _rows(report: Report) -> Iterator[Row]:
    source, coverage = report.connection, report.coverage
    result = _("%(percent)s%% do tempo coberto") % {"percent": f"{coverage.percent:g}".replace(".", ",")}
    yield Row(_("Período"), report.start, report.end, result, source.url, detail=source.name)
    for state, count in report.links.items():
        yield Row(_("Endereços"), report.made_at, result=state.label, detail=count)
    for period in report.schedules:
        yield Row(_("Agenda"), period.start, period.end, period_in_words(period), person=period.actor)
    for gap in coverage.gaps:
        yield Row(_("Lacuna"), gap.start, gap.end, gap.cause.label, detail=gap_in_words(gap))
    for change in each(report.changes):
        yield from _change_rows(change)
    for incident in each(report.incidents):
        kind = incident.get_kind_display()
        yield Row(_("Incidente"), incident.opened_at, incident.resolved_at, kind, incident=incident.pk)
        yield from (_notice(each_one)._replace(incident=incident.pk) for each_one in incident.deliveries.all())
    yield from _run_rows(report)
    yield from _check_rows(report)


def _run_rows(report: Report) -> Iterator[Row]:
    sync, reconciliation = _("Verificação"), _("Reconciliação")
    for run in each(report.runs):
        row = Row(reconciliation if run.is_reconciliation else sync, run.started_at, run.finished_at, run.status_label)
        detail = "\n".join(filter(None, (run.trigger_label, run.error, run.note)))
        yield row._replace(person=run.triggered_by, detail=detail, run=run.pk)


def _check_rows(report: Report) -> Iterator[Row]:
    record, outcomes = _("Página"), {value: str(label) for value, label in Outcome.choices}
    checks = report.checks.values("checked_at", "outcome", "target__url", "http_status", "error", "run_id")
    for checked_at, outcome, url, http_status, error, run_id in checks:
        yield Row(record, checked_at, None, outcomes[outcome], url, http_status, "", error, run_id)


def _change_rows(change: Change) -> Iterator[Row]:
    about = Row("", None, url=change.url, change=change.pk)
    record, status = _("Captura inicial") if change.baseline else _("Mudança"), change.get_status_display()
    result = f"{change.get_kind_display()} · {status}"
    yield about._replace(record=record, start=change.detected_at, result=result, detail=change.summary)
    yield from (_notice(delivery)._replace(url=change.url, change=change.pk) for delivery in change.deliveries.all())
    if change.decided_at:
        yield about._replace(record=_("Decisão"), start=change.decided_at, result=status, person=change.decided_by)
    if change.reviewed_at:
        review = about._replace(record=_("Revisão"), start=change.reviewed_at, result=_("Revisada"))
        yield review._replace(person=change.reviewed_by)
    for step in change.triage_steps.all():
        yield about._replace(record=_("Triagem"), start=step.made_at, result=step, person=step.actor)
    for note in change.notes.all():
        yield about._replace(record=_("Nota"), start=note.created_at, person=note.author, detail=note.text)


def _notice(delivery: Delivery) -> Row:
    row = Row(_("Aviso"), delivery.created_at, delivery.sent_at, delivery.get_status_display())
    return row._replace(person=delivery.recipient, detail=delivery.get_kind_display())
