"""The report as a workbook. Each cell is written with its type, so no text is read as a formula, a number or a date."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import FileResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from ingestion.diff.summary import shorten
from ingestion.models import Change
from monitor.alerts.wording.notices import absolute_url
from monitor.proof.service import each
from monitor.reports.service import Report
from monitor.reports.wording import figures_of
from monitor.triage import assignees
from monitor.triage.models import Triage

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
MOST_CHANGES = 100_000
LONGEST_CELL = 32_000  # the format holds 32,767 characters

Row = Sequence[object]


def workbook_response(report: Report, actor: User) -> FileResponse:
    """Raises ValidationError."""
    import xlsxwriter

    if report.summary["changes"] > MOST_CHANGES:
        raise ValidationError({"start": _("A planilha leva até %d mudanças. Encurte o período.") % MOST_CHANGES})
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        for title, columns, rows in _sheets(report):
            _write(book, title, columns, rows)
    file.seek(0)
    log.record("REPORT.EXPORTED", actor, start=report.first_day, end=report.last_day, contexts=report.contexts)
    name = f"relatorio-{report.first_day}-a-{report.last_day}.xlsx"
    return FileResponse(file, as_attachment=True, filename=name, content_type=MEDIA_TYPE)


def _sheets(report: Report) -> Iterator[tuple[str, Mapping[str, int], Iterable[Row]]]:
    """Each sheet's title, the widths of its columns by heading, and its rows."""
    about: list[Row] = [(_("Período"), report.period), (_("Contextos"), report.scope)]
    about += [(_("Emitido em"), report.made_at), (_("Cobertura"), report.coverage_in_words), *figures_of(report)]
    yield _("Resumo"), {_("Item"): 28, _("Valor"): 110}, about

    columns = {_("Nº da mudança"): 10, _("Detectada em"): 17, _("Contexto"): 20, _("Fonte"): 25, _("Documento"): 45}
    columns |= {_("Tipo"): 12, _("Situação"): 12, _("Resumo"): 55, _("Parecer"): 12, _("Parecer de"): 14}
    columns |= {_("Responsável"): 14, _("Prazo"): 12, _("Andamento"): 12, _("Concluída por"): 14}
    columns |= {_("Concluída em"): 17, _("Última nota"): 45, _("No DATTA"): 30, _("Na fonte"): 30}
    yield _("Mudanças"), columns, (_row(one, getattr(one, "triage", Triage())) for one in each(report.changes))
    work = list(report.open_work)
    unattended = assignees.unattended(work)
    rows = ([*_row(one.change, one), _("Responsável sem acesso") if one.pk in unattended else ""] for one in work)
    yield _("Em aberto"), columns | {_("Observação"): 24}, rows
    yield _("Concluídas"), columns, (_row(one.change, one) for one in each(report.closed_work))

    columns = {_("Data"): 12, _("Norma"): 50, _("Resumo"): 70, _("O que o ato diz"): 70}
    yield _("Vigências"), columns, ((one.on, one.title, one.summary, one.clause) for one in report.upcoming)

    columns = {_("Fonte"): 40, _("Contexto"): 20, _("Coberta"): 10, _("Tempo coberto (%)"): 18}
    columns |= {_("Última verificação completa"): 26, _("Ressalvas"): 80}
    covered = (
        (one.source.name, one.source.context__name, one.is_covered, one.percent, one.checked_at, "; ".join(one.doubts))
        for one in report.coverage
    )
    yield _("Cobertura"), columns, covered


def _row(change: Change, triage: Triage) -> Row:
    source = change.document.source
    return (
        *(change.pk, change.detected_at, source.context, source.name, change.document),
        *(change.get_kind_display(), change.get_status_display(), change.summary),
        *(triage.get_verdict_display() or _("Sem parecer"), triage.verdict_by, triage.assignee, triage.due_on),
        *(triage.state, triage.done_by, triage.done_at, change.review_note),
        *(absolute_url("admin:ingestion_change_change", change.pk), change.url),
    )


def _write(book: Any, title: str, columns: Mapping[str, int], rows: Iterable[Row]) -> None:
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    text, day, moment = (book.add_format({"num_format": form}) for form in ("@", "dd/mm/yyyy", "dd/mm/yyyy hh:mm"))
    for column, (heading, width) in enumerate(columns.items()):
        sheet.set_column(column, column, width)
        sheet.write_string(0, column, heading, bold)
    line = 0
    for line, row in enumerate(rows, 1):
        for column, value in enumerate(row):
            match value:
                case None | "":
                    pass
                case bool():
                    sheet.write_string(line, column, _("Sim") if value else _("Não"))
                case int() | float():
                    sheet.write_number(line, column, value)
                case datetime():
                    sheet.write_datetime(line, column, timezone.make_naive(value), moment)
                case date():
                    sheet.write_datetime(line, column, value, day)
                case _:
                    whole = str(value)
                    sheet.write_string(
                        line, column, whole if len(whole) <= LONGEST_CELL else shorten(whole, LONGEST_CELL), text
                    )
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, line, len(columns) - 1)
