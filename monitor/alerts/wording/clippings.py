"""A clipping as a message, and as a spreadsheet."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.diff.summary import shorten
from ingestion.models import Change
from monitor.alerts.clipping.contents import Clipping, CoveredSource, Line
from monitor.alerts.wording.notices import (
    MOST_SECTIONS,
    SUBJECT_CHARS,
    Notice,
    Section,
    Telling,
    absolute_url,
    change_sections,
)
from monitor.common.dates import local_time
from monitor.common.spreadsheets import csv_text
from monitor.models.alerts import Delivery

MOST_SOURCES_NAMED = 20
MOST_ACTS = MOST_SECTIONS - 1


@dataclass
class Entry:
    """A line of the clipping, in words."""

    line: Line
    term: str
    title: str
    remarks: list[str]
    links: list[tuple[str, str]]


@dataclass
class ClippingNotice(Notice):
    """Its sections say the same as plain text."""

    template = "alerts/clipping_email.html"

    title: str = ""
    summary: str = ""
    gaps: list[str] = field(default_factory=list)
    verified: str = ""
    entries: list[Entry] = field(default_factory=list)


def message_of(delivery: Delivery, *, with_csv: bool) -> ClippingNotice:
    clipping = Clipping(delivery)
    notice = notice_of(clipping)
    if with_csv and clipping.has_csv and clipping.lines:
        notice.attachments = [(csv_name(clipping), csv_text(csv_header(), csv_rows(clipping)), "text/csv")]
    return notice


def notice_of(clipping: Clipping) -> ClippingNotice:
    url = absolute_url("admin:alerts_delivery_change", clipping.delivery.pk)
    notice = ClippingNotice(shorten(_subject(clipping), SUBJECT_CHARS), [], url, title=clipping.title)
    notice.tone = "info" if clipping.is_complete else "failure"
    notice.summary, notice.gaps, notice.verified = _summary(clipping), list(_gaps(clipping)), _verified(clipping)
    has_terms = any(line.term for line in clipping.lines)
    lines = clipping.lines[:MOST_ACTS]
    sections = change_sections([Telling(line.item.change, line.item.matches, 0, line.reasons) for line in lines])
    notice.entries = [_entry(*each, has_terms=has_terms) for each in zip(lines, sections, strict=True)]
    notice.omitted = len(clipping.lines) - len(notice.entries)
    opening = Section(notice.summary, list(filter(None, [*notice.gaps, notice.verified])), [(_("Ver no DATTA"), url)])
    notice.sections = [opening, *_as_sections(notice.entries)]
    return notice


def csv_name(clipping: Clipping) -> str:
    return f"clipping-{timezone.localtime(clipping.until):%Y-%m-%d}.csv"


def csv_header() -> list[str]:
    placed = [_("Órgão"), _("Tipo de ato"), _("Seção"), _("Edição"), _("Página"), _("Data")]
    return [_("Termo"), *placed, _("Título"), _("Trecho"), _("Mudança"), _("Fonte"), _("Endereço"), _("No DATTA")]


def csv_rows(clipping: Clipping) -> Iterator[list[str]]:
    for line in clipping.lines:
        change = line.item.change
        said = [str(change.document), line.excerpt.text, change.get_kind_display(), change.document.source.name]
        yield [line.term, *line.printed, *said, change.url, absolute_url("admin:ingestion_change_change", change.pk)]


def _subject(clipping: Clipping) -> str:
    count = clipping.count
    if count:
        found = ngettext("%d publicação", "%d publicações", count) % count
        found += "" if clipping.is_complete else f" ({_('verificação incompleta')})"
    else:
        found = _("nada hoje") if clipping.is_complete else _("verificação incompleta")
    return f"{shorten(clipping.title, 120)}, {timezone.localtime(clipping.until):%d/%m/%Y}: {found}"


def _summary(clipping: Clipping) -> str:
    values = {"since": local_time(clipping.since), "count": clipping.count}
    if clipping.count:
        return (
            ngettext("%(count)d publicação desde %(since)s.", "%(count)d publicações desde %(since)s.", clipping.count)
            % values
        )
    if clipping.is_complete:
        return _("Nada hoje: nenhuma publicação de interesse desde %(since)s.") % values
    return _("Pode haver publicações que o DATTA não viu, porque nem tudo foi verificado desde %(since)s.") % values


def _gaps(clipping: Clipping) -> Iterator[str]:
    for each in clipping.unverified[:MOST_SOURCES_NAMED]:
        values = {"source": each.source.name, "why": each.standing.label, "when": _checked(each)}
        yield _("Não verificado: %(source)s, pois %(why)s (última verificação: %(when)s).") % values
    if others := len(clipping.unverified[MOST_SOURCES_NAMED:]):
        yield ngettext("E mais %d fonte não verificada.", "E mais %d fontes não verificadas.", others) % others
    for section in clipping.lacking_sections:
        yield _("Não verificado: nenhuma fonte coleta a seção %s do DOU.") % section[-1]
    if clipping.has_no_source:
        yield _("Não verificado: nenhuma fonte corresponde aos filtros de uma das assinaturas deste clipping.")


def _verified(clipping: Clipping) -> str:
    failing = {each.source.pk for each in clipping.unverified}
    verified = [each for each in clipping.sources if each.source.pk not in failing]
    if len(verified) > MOST_SOURCES_NAMED:
        return _("Verificado: %d fontes.") % len(verified)
    names = [f"{each.source.name}{_selection(each)} ({_checked(each)})" for each in verified]
    return _("Verificado: %s.") % "; ".join(names) if names else ""


def _selection(covered: CoveredSource) -> str:
    """A source that collects part of a gazette vouches only for that part."""
    options = covered.source.options
    names = [*options.get("bodies", ()), *options.get("kinds", ()), *filter(None, [options.get("querystring")])]
    return f", {_('somente')} {shorten(', '.join(names), 150)}" if names else ""


def _checked(covered: CoveredSource) -> str:
    return local_time(covered.checked_at) if covered.checked_at else _("nenhuma")


def _entry(line: Line, section: Section, *, has_terms: bool) -> Entry:
    change, remarks = line.item.change, []
    if change.kind != Change.Kind.NEW or not line.reasons.is_direct:
        remarks.append(f"{change.get_kind_display()}: {section.lines[0]}")
    term = line.term or (_("Outras publicações") if has_terms else "")
    return Entry(line, term, section.title, remarks + section.lines[2:], section.links)


def _as_sections(entries: list[Entry]) -> Iterator[Section]:
    """Plain text has no bold, so the words found go between « and »."""
    term = body = None
    for entry in entries:
        line = entry.line
        headings = [f"== {entry.term} =="] if entry.term and entry.term != term else []
        headings += [f"-- {line.printed.body} --"] if (entry.term, line.printed.body) != (term, body) else []
        term, body = entry.term, line.printed.body
        excerpt = "".join(f"«{text}»" if is_marked else text for text, is_marked in line.excerpt.parts)
        lines = list(filter(None, [str(line.printed), *entry.remarks, excerpt]))
        yield Section("\n".join([*headings, entry.title]), lines, entry.links)
