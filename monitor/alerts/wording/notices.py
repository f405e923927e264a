"""The text of each alert: a `Notice` with one `Section` for each change or incident, for any kind of channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os.path import commonprefix
from typing import ClassVar, NamedTuple

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from ingestion.diff import Kind, Segment, redline
from ingestion.diff.model import KIND_LABELS
from ingestion.diff.summary import shorten
from ingestion.models import Change
from ingestion.versions.changed_provisions import TOTAL, between
from monitor.alerts.error_isolation import contained
from monitor.alerts.norms.reasons import DIRECT, Reasons
from monitor.alerts.wording.gist import PROVISIONS_QUOTED, PROVISIONS_READ, gist
from monitor.alerts.wording.norms import amending_or_consolidating, wording_of
from monitor.common.dates import local_time
from monitor.models.alerts import Delivery, Incident
from monitor.triage.earlier_verdicts import earlier_verdicts

MOST_SECTIONS = 300
SECTIONS_WITH_WORDING = 50
EXCERPTS_PER_NOTICE = 100
EXCERPT_CHARS = 1500
LONGEST_REDLINE = 100_000  # characters compared word by word, within the time allowed for sending
MOST_NAMES = 40
SUBJECT_CHARS = 180

Link = tuple[str, str]  # a label and an address


@dataclass(frozen=True)
class Excerpt:
    """One provision or link that changed."""

    heading: str
    old: str
    new: str
    new_label: str = ""  # in the place of "Agora", for a wording that no source shows yet

    @cached_property
    def _redline(self) -> list[Segment]:
        old, new = self.old, self.new
        if len(old) + len(new) <= LONGEST_REDLINE:
            return redline(old, new)
        head = _common_words(old, new)
        tail = _common_words(old[len(head) :][::-1], new[len(head) :][::-1])[::-1]
        old, new = (text[len(head) : len(text) - len(tail)] for text in (old, new))
        is_small = len(old) + len(new) <= LONGEST_REDLINE
        middle = redline(old, new) if is_small else [Segment("removed", old), Segment("added", new)]
        return [segment for segment in (Segment("same", head), *middle, Segment("same", tail)) if segment.text]

    def marked(self, room: int = EXCERPT_CHARS) -> list[Segment]:
        """The redline, giving up unchanged words before changed ones to fit in about `room` characters."""
        if len(self.old) <= room >= len(self.new):
            return self._redline
        kept: list[Segment] = []
        for kind, text in self._redline:
            if sum(len(segment.text) for segment in kept) > room and (kind != "added" or kept[-1].kind != "removed"):
                return [*kept, Segment("same", " […]")]
            kept.append(Segment(kind, _abridge(text, room // 4 if kind == "same" else room)))
        return kept

    def sides(self, room: int) -> tuple[str, str]:
        if len(self.old) <= room >= len(self.new):
            return self.old, self.new
        old, new = ("".join(segment.text for segment in side) for side in self.marked_sides(room))
        return old, new

    def marked_sides(self, room: int = EXCERPT_CHARS) -> tuple[list[Segment], list[Segment]]:
        """The old and the new wording apart: mail readers and feeds often drop the styles that tell them apart."""
        segments = self.marked(room)
        old, new = ([each for each in segments if each.kind != other] for other in ("added", "removed"))
        return old if self.old else [], new if self.new else []


@dataclass
class Section:
    """The part of a notice about one change or one incident."""

    title: str
    lines: list[str]
    links: list[Link]
    excerpts: list[Excerpt] = field(default_factory=list)
    omitted: int = 0  # provisions and links that the reader follows, beyond the excerpts


@dataclass
class Notice:
    template: ClassVar[str] = "alerts/email.html"

    subject: str
    sections: list[Section]
    url: str  # where all of it can be read
    omitted: int = 0  # sections beyond those given
    tone: str = "info"  # or "failure", or "success"
    attachments: list[tuple[str, str, str]] = field(default_factory=list)  # for e-mail: name, text and media type


class Telling(NamedTuple):
    """What one reader is to be told of one change."""

    change: Change
    matches: Sequence[int] | None  # the positions of the provisions to quote; None for any
    most: int  # excerpts
    reasons: Reasons = DIRECT


def absolute_url(name: str, *args: object) -> str:
    return f"{settings.DATTA_BASE_URL}{reverse(name, args=args)}"


def of_changes(delivery: Delivery) -> Notice:
    items = delivery.items.select_related("change__document__source").defer("change__provisions", "change__links")
    total = items.count()
    most = max(EXCERPTS_PER_NOTICE // max(total, 1), 2)
    shown = list(items.order_by("change__document__source", "change")[:MOST_SECTIONS])
    sections = change_sections(
        [
            Telling(item.change, item.matches, most if at < SECTIONS_WITH_WORDING else 0, Reasons.read(item.reasons))
            for at, item in enumerate(shown)
        ]
    )
    for item, section in zip(shown[:SECTIONS_WITH_WORDING], sections, strict=False):
        with contained(f"Recalling the verdicts before change {item.change_id}"):
            _add_earlier_verdict(section, item.change)
    count = ngettext("%d mudança", "%d mudanças", total) % total
    url = absolute_url("admin:alerts_delivery_change", delivery.pk)
    if delivery.kind == Delivery.Kind.DIGEST:
        subject = _("Resumo: %(count)s") % {"count": count}
    elif total == 1:
        subject, url = f"{shorten(sections[0].title, 80)}: {sections[0].lines[0]}", sections[0].links[0][1]
    else:
        subject = f"{shown[0].change.document.source}: {count}"
    return Notice(shorten(subject, SUBJECT_CHARS), sections, url, omitted=total - len(shown))


def _add_earlier_verdict(section: Section, change: Change) -> None:
    for triage, places in [] if change.minor else earlier_verdicts(change)[:1]:
        said = {"places": shorten("; ".join(places)) or _("este documento"), "verdict": triage.get_verdict_display()}
        section.lines.append(_("Parecer anterior sobre %(places)s: %(verdict)s.") % said)
        section.links.append((_("Ver o parecer anterior"), absolute_url("admin:ingestion_change_change", triage.pk)))


def change_sections(tellings: Sequence[Telling]) -> list[Section]:
    sections = [_change_section(*each) for each in tellings]
    about_norms = amending_or_consolidating({each.change.pk for each in tellings})
    for section, each in zip(sections, tellings, strict=True):
        if each.change.pk in about_norms or each.reasons.is_about_norms:
            with contained(f"Quoting the norms of change {each.change.pk}"):
                _add_norms(section, *each)
    return sections


def _change_section(change: Change, matches: Sequence[int] | None, most: int, reasons: Reasons) -> Section:
    document, told = change.document, change.as_told
    lines = [told.summary, f"{document.source} · {told.get_kind_display()} · {local_time(change.detected_at)}"]
    if told is not change:
        lines.append(_("Esta é a diferença desde o aviso anterior, cujo texto não foi aprovado."))
    if change.rejected_wording:
        lines.append(_("O texto atual da fonte contém redação que um curador já rejeitou."))
    if change.status == Change.Status.PENDING:
        lines.append(_("Aguarda a decisão de um curador: a versão guardada ainda não mudou."))
    links = [(_("Ver a mudança"), absolute_url("admin:ingestion_change_change", change.pk))]
    if change.url.startswith(("http://", "https://")):
        links.append((_("Abrir na fonte"), change.url))
    section = Section(shorten(str(document)), lines, links)
    if most and reasons.is_direct:
        with contained(f"Quoting change {change.pk}"):
            _add_wording(section, change, matches, most)
    return section


def _add_norms(section: Section, change: Change, matches: Sequence[int] | None, most: int, reasons: Reasons) -> None:
    """Whoever does not follow the change's own document reads first why it concerns them."""
    wording = wording_of(change, matches, reasons, most)
    if wording.lines and not reasons.is_direct:
        section.lines[0] = wording.lines[0]
    section.lines += [line for line in wording.lines if line not in section.lines[0]]
    section.excerpts[:0] = [Excerpt(*quotation) for quotation in wording.quotations]
    section.omitted += wording.omitted


def _add_wording(section: Section, change: Change, matches: Sequence[int] | None, most: int) -> None:
    is_whole = change.as_told.kind in (Change.Kind.NEW, Change.Kind.REMOVED)
    needed = between(0, PROVISIONS_READ) if is_whole and not matches else "provisions"
    provisions, total, links = change.told_rows.values_list(needed, TOTAL, "links").get()
    total += len(links)
    if matches:
        provisions, links = [provisions[position] for position in matches if position < len(provisions)], []
        total = len(provisions)
    elif is_whole:
        provisions, most = [provisions[position] for position in gist(provisions)], min(most, PROVISIONS_QUOTED)
    elif matches is not None:  # only a link passed the filters
        provisions, total = [], len(links)
    if matches or not is_whole:
        section.lines += _listed(_("Artigos"), [provision.get("article") for provision in provisions])
        section.lines += _listed(_("Ato alterador"), [provision.get("amended_by") for provision in provisions], "; ")
    # Editorial notes give way to changes of wording when there is not room for both.
    chosen = sorted(sorted(range(len(provisions)), key=lambda at: provisions[at]["kind"] == Kind.ANNOTATED)[:most])
    section.excerpts = [_excerpt(provisions[at]) for at in chosen]
    section.excerpts += [
        Excerpt(
            f"{_('Imagem') if link.get('is_image') else _('Link')} {shorten(link['text'])}", link["old"], link["new"]
        )
        for link in links[: most - len(chosen)]
    ]
    aside = change.aside if matches is None else []
    room = max(most - len(section.excerpts), 0)
    section.excerpts += [Excerpt(_("Fora do conteúdo"), entry["old"], entry["new"]) for entry in aside[:room]]
    section.omitted = total + len(aside) - len(section.excerpts)


def _excerpt(provision: dict[str, str]) -> Excerpt:
    heading = f"{shorten(provision['path'])} ({_(KIND_LABELS[provision['kind']])})"
    return Excerpt(heading, provision["old"] or "", provision["new"] or "")


def _listed(label: str, names: Sequence[str | None], separator: str = ", ") -> Iterator[str]:
    if distinct := [name for name in dict.fromkeys(names) if name]:
        yield f"{label}: {separator.join(distinct[:MOST_NAMES])}{'…' if len(distinct) > MOST_NAMES else ''}"


def of_incidents(notices: Sequence[tuple[Incident, str]]) -> Notice:
    """Takes each incident with the kind of its delivery: opened, reminder or resolved."""
    sections = [incident_section(incident, kind) for incident, kind in notices[:MOST_SECTIONS]]
    resolved = sum(kind == Delivery.Kind.RESOLVED for _incident, kind in notices)
    subject, url = sections[0].title, sections[0].links[0][1]
    if len(notices) > 1:
        counts = {"open": len(notices) - resolved, "resolved": resolved}
        subject = _("Incidentes: %(open)d em aberto, %(resolved)d resolvido(s)") % counts
        url = absolute_url("admin:alerts_incident_changelist")
    tone = "success" if resolved == len(notices) else "failure"
    return Notice(shorten(subject, SUBJECT_CHARS), sections, url, len(notices) - len(sections), tone)


def incident_section(incident: Incident, kind: str) -> Section:
    page = ("admin:alerts_incident_change", incident.pk) if incident.pk else ("admin:alerts_incident_changelist",)
    links = [(_("Ver o incidente"), absolute_url(*page))]
    if incident.change_id:
        links.append((_("Ver a mudança"), absolute_url("admin:ingestion_change_change", incident.change_id)))
    if incident.connection:
        links.append((_("Abrir na fonte"), incident.connection.url))
    period = _("Desde %(start)s.") % {"start": local_time(incident.opened_at)}
    if incident.resolved_at:
        times = {"start": local_time(incident.opened_at), "end": local_time(incident.resolved_at)}
        period = _("Começou em %(start)s e foi resolvido em %(end)s.") % times
    if kind == Delivery.Kind.RESOLVED:
        return Section(_("Resolvido — %(title)s") % {"title": incident.title}, [period], links)
    title = _("Continua — %(title)s") if kind == Delivery.Kind.REMINDER else _("Incidente — %(title)s")
    lines = [*incident.detail.splitlines(), _("O que fazer: %(advice)s") % {"advice": incident.advice}, period]
    return Section(title % {"title": incident.title}, lines, links)


def of_test(name: str) -> Notice:
    url = absolute_url("admin:index")
    line = _("Se você está lendo isto, os avisos de “%(name)s” chegam até aqui.") % {"name": name}
    return Notice(_("Mensagem de teste"), [Section(_("Mensagem de teste"), [line], [(_("Abrir o DATTA"), url)])], url)


def _common_words(one: str, other: str) -> str:
    """The whole words with which both begin."""
    shared = commonprefix([one, other])  # noqa: RUF071 (these are not paths)
    return shared[: shared.rfind(" ") + 1]


def _abridge(text: str, room: int) -> str:
    """Keep both ends, cutting between words."""
    if len(text) <= room:
        return text
    return f"{text[: room // 2].rsplit(' ', 1)[0]} […] {text[-(room // 2) :].split(' ', 1)[-1]}"
