"""The report in words: its figures, and the message that carries it."""

from collections.abc import Iterable
from itertools import islice

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.diff.summary import shorten
from ingestion.models import Change
from monitor.alerts.wording.notices import Notice, Section, absolute_url
from monitor.reports.service import DAYS_AHEAD, Report
from monitor.triage.models import Triage, Verdict

LINES_PER_SECTION = 15


def figures_of(report: Report) -> list[tuple[str, int]]:
    labels = {
        "changes": _("Mudanças no período"),
        "affects": _("Afetam"),
        "no_effect": _("Não afetam"),
        "unjudged": _("Sem parecer"),
        "open": _("Pendências em aberto"),
        "overdue": _("Atrasadas"),
        "closed": _("Concluídas no período"),
    }
    return [(label, report.summary[name]) for name, label in labels.items()]


def notice_of(report: Report) -> Notice:
    summary, url = report.summary, f"{absolute_url('report')}?{report.query}"
    made = _("Pareceres e pendências como estavam em %s.") % f"{timezone.localtime(report.made_at):%d/%m/%Y %H:%M}"
    figures = " · ".join(f"{label}: {count}" for label, count in figures_of(report))
    links = [(_("Ver o relatório"), url), (_("Baixar a planilha"), f"{absolute_url('report-sheet')}?{report.query}")]
    links.append((_("Deixar de receber"), absolute_url("report-schedules")))
    doubts = (f"{each.source.name}: {'; '.join(each.doubts)}" for each in report.uncovered)
    affecting = report.changes.filter(triage__verdict=Verdict.AFFECTS)[:LINES_PER_SECTION]
    sources = report.by_source
    dates = (f"{each.on:%d/%m/%Y}: {each.title}" for each in report.upcoming)
    sections = [
        Section(_("Resumo"), [figures, report.scope, made], links),
        Section(_("Cobertura"), [report.coverage_in_words, *_some(doubts, len(report.uncovered))], []),
        Section(_("Mudanças que nos afetam"), _some(map(_change_line, affecting), summary["affects"]), []),
        Section(_("Pendências"), _some(map(_work_line, report.open_work[:LINES_PER_SECTION]), summary["open"]), []),
        Section(_("Mudanças por fonte"), _some(map(_source_line, sources), len(sources)), []),
        Section(_("Entram em vigor em até %d dias") % DAYS_AHEAD, _some(dates, len(report.upcoming)), []),
    ]
    tone = "info" if report.is_fully_covered else "failure"
    return Notice(_subject(report), [section for section in sections if section.lines], url, tone=tone)


def _subject(report: Report) -> str:
    """Many read no further, so "no change" never stands there without the doubt that goes with it."""
    changes, overdue = report.summary["changes"], report.summary["overdue"]
    parts = [ngettext("%d mudança", "%d mudanças", changes) % changes if changes else _("nenhuma mudança")]
    parts += [ngettext("%d pendência atrasada", "%d pendências atrasadas", overdue) % overdue] if overdue else []
    parts += [] if report.is_fully_covered else [_("cobertura incompleta")]
    return _("Relatório de %(period)s: %(gist)s") % {"period": report.period, "gist": ", ".join(parts)}


def _some(lines: Iterable[str], total: int) -> list[str]:
    shown = list(islice(lines, LINES_PER_SECTION))
    return [*shown, _("E mais %d, no relatório.") % (total - len(shown))] if total > len(shown) else shown


def _change_line(change: Change) -> str:
    return f"{shorten(str(change.document), 120)}: {change} ({change.triage.state})"


def _work_line(triage: Triage) -> str:
    standing = " · ".join([triage.state, triage.in_words("assignee"), triage.in_words("due_on")])
    return f"{shorten(str(triage.change.document), 120)}: {standing}"


def _source_line(row: dict[str, object]) -> str:
    return _("%(document__source__name)s: %(total)d (sem parecer: %(unjudged)d)") % row
