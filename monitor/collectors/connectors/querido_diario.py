"""Querido Diário: municipal gazettes. The cursor follows when each was scraped, since cities publish late."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ingestion.models import Version
from ingestion.reading.files import sniff
from monitor.collectors.connectors.base import OPENING, Get, OptionsForm, Probed, probed
from monitor.collectors.connectors.cursor import DAY, Cursor, Window, today_of
from monitor.collectors.connectors.documents import (
    RECONCILED_DAYS,
    GazetteConnector,
    document_of,
    not_the_document,
    read_every_list,
    reconciled_period,
    under_root,
)
from monitor.collectors.connectors.documents.fields import ValuesField
from monitor.collectors.connectors.documents.listing import (
    FILE,
    LIST,
    Entry,
    list_request,
    no_longer_listed,
    parse_entries,
    set_listed,
    unique,
)
from monitor.collectors.connectors.first_load import is_first_reading, predates_source
from monitor.collectors.connectors.querido_diario_files import (
    LONGEST_LINK_FILE,
    files_root,
    key_of,
    link_in,
    public_address,
)
from monitor.collectors.connectors.reporting import add_findings
from monitor.collectors.connectors.shapes import date_at, each, json_of, list_at, number_at, text_at, unexpected
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage, Request
from monitor.models import Connection, Job, Run
from monitor.net.errors import InvalidUrlError
from monitor.net.messages import Response

OWN_PATHS = ("gazettes", "docs")
PAGE_SIZE = 100
MOST_RESULTS = 10_000  # the service neither counts nor pages past this
NEWS_DAYS = 7
SECOND = timedelta(seconds=1)
LINKED = "linked"  # in a hint: the address is the city's own file, to which the service's text only points
STATED = ("territory_id", "territory_name", "state_code", "date", "edition")


class QueridoDiarioOptions(OptionsForm):
    territory_ids = ValuesField(
        label=gettext_lazy("Municípios"),
        required=False,
        separators=r"\s,;",
        pattern="[0-9]{7}",
        help_text=gettext_lazy("Códigos do IBGE, de 7 dígitos. Em branco, todos: são centenas de diários por dia."),
    )
    querystring = forms.CharField(
        label=gettext_lazy("Termos"),
        required=False,
        max_length=500,
        help_text=gettext_lazy("Como na busca do Querido Diário: aspas para frases, + para E, | para OU."),
    )


@dataclass(frozen=True)
class Span:
    """Times of scraping, both included. They have no zone, as in the service."""

    since: datetime
    until: datetime

    @classmethod
    def of_days(cls, first: date, last: date) -> "Span":
        return cls(datetime.combine(first, time()), datetime.combine(last + DAY, time()))

    def holds(self, stated: str) -> bool:
        return self.since.isoformat() <= stated[:19].replace(" ", "T") <= self.until.isoformat()

    def halves(self) -> list["Span"]:
        """Both include the middle instant, so that no fraction of a second is lost between them."""
        middle = self.since + (self.until - self.since) // SECOND // 2 * SECOND
        return [Span(self.since, middle), Span(middle, self.until)]


@dataclass
class Page:
    total: int
    rows: int
    gazettes: list[Entry]
    errors: list[str]


class QueridoDiario(GazetteConnector):
    label = "Querido Diário"
    default_url = "https://api.queridodiario.org.br/"
    options_form = QueridoDiarioOptions

    def validate(self, connection: Connection) -> None:
        super().validate(connection)
        try:
            _page_url(connection, Span.of_days(date.min, date.min), MOST_RESULTS - PAGE_SIZE)
        except InvalidUrlError:
            raise ValidationError({"options": _("Municípios e termos demais para uma só fonte.")}) from None

    def window_requests(self, run: Run, window: Window) -> Sequence[Request]:
        is_latest = window.end == today_of(run)
        # The service's clock is probably UTC, where it may be tomorrow already.
        span = Span.of_days(window.start, window.end + DAY if is_latest else window.end)
        return [_page_request(run.connection, span, 0, vital=is_latest)]

    def read_list(self, job: Job) -> ParsedPage:
        page, baseline = _page(job.body, job.final_url), is_first_reading(job)
        parsed = parse_entries(
            job,
            _at_known_addresses(job.connection, page.gazettes),
            lambda gazette: baseline and predates_source(job, gazette.notes["scraped"]),
        )
        parsed.links = [[gazette.key] for gazette in page.gazettes]
        parsed.errors = page.errors
        following = [_page_request(job.connection, *place, baseline=baseline) for place in _following(job, page)]
        parsed.requests = following + parsed.requests
        return parsed

    def parse(self, job: Job) -> ParsedPage:
        target = job.target
        if target.role == LIST or target.hint.get(LINKED) or not (link := link_in(job.body)):
            return super().parse(job)
        request = Request(link, FILE, target.hint | {LINKED: True}, baseline=target.baseline)
        # If this address had the document, it gives it up, or the gazette would pass for stored.
        return ParsedPage(requests=[request], writes=[lambda: setattr(target, "document_id", None)])

    def read_document(self, job: Job) -> ParsedDocument:
        target, is_linked = job.target, bool(job.target.hint.get(LINKED))
        _check_gazette(target.url, job.body)
        if is_linked and link_in(job.body):
            raise not_the_document()
        return document_of(job, quiet=is_linked and target.baseline and not target.worked)

    def opening_requests(self, run: Run) -> Sequence[Request]:
        looked = Cursor.of(run.connection.cursor).own.get("links_followed")
        return [*([] if looked else _stored_as_links(run)), *super().opening_requests(run)]

    def retries_of(self, connection: Connection, failed: Request) -> Sequence[Request]:
        """A file's address dies when the files move, so the service is asked for it again."""
        with suppress(ValueError):
            if failed.role == FILE:
                scraped = datetime.fromisoformat(failed.hint.get("scraped_at", "")[:19])
                return [_page_request(connection, Span(scraped, scraped + SECOND), 0, baseline=failed.baseline)]
        return [failed]

    def wave_ended(self, run: Run, cursor: Cursor, *, failed: bool) -> None:
        super().wave_ended(run, cursor, failed=failed)
        if run.state["wave"] == OPENING and not failed:
            cursor.own["links_followed"] = True
        set_listed(run.connection, cursor.own.pop("left", ()), listed=False)

    def reconciliation_ended(self, run: Run) -> None:
        super().reconciliation_ended(run)
        if not read_every_list(run):
            return
        pages = run.connection.targets.filter(role=LIST, last_run_id=run.pk).values_list("links", flat=True)
        stored = run.connection.targets.filter(role=FILE, hint__scraped__gt=reconciled_period(run).start.isoformat())
        left = set(stored.values_list("hint__key", flat=True)) - {key for links in pages for (key,) in links or ()}
        add_findings(run, no_longer_listed(run.connection, left))
        cursor = Cursor.locked(run.connection)
        cursor.own["left"] = sorted(left)
        cursor.save(run.connection)

    def probe(self, connection: Connection, get: Get) -> Iterator[Probed]:
        gazettes: list[Entry] = []

        def describe_page(response: Response) -> str:
            page = _page(response.body, response.url)
            if page.errors:
                raise CollectorError(page.errors[0])
            gazettes.extend(page.gazettes)
            return _("diários nos últimos %(days)d dias: %(total)d") % {"days": RECONCILED_DAYS, "total": page.total}

        def describe_gazette(response: Response) -> str:
            if link := link_in(response.body):
                return _("só o endereço do arquivo da cidade: %(url)s") % {"url": link}
            _check_gazette(gazettes[0].url, response.body)
            return _("arquivo de %(size)d bytes") % {"size": len(response.body)}

        today = timezone.localdate()
        span = Span.of_days(today - RECONCILED_DAYS * DAY, today + DAY)
        yield probed(get, _("Busca de diários"), _page_url(connection, span, 0), describe_page)
        yield from (probed(get, gazette.title, gazette.url, describe_gazette) for gazette in gazettes[:1])


def _page_url(connection: Connection, span: Span, offset: int) -> str:
    query = {
        **{name: connection.options[name] for name in ("territory_ids", "querystring") if connection.options.get(name)},
        "scraped_since": span.since.isoformat(),
        "scraped_until": span.until.isoformat(),
        "sort_by": "ascending_date",
        "size": min(PAGE_SIZE, MOST_RESULTS - offset),
        "offset": offset,
    }
    return under_root(connection, f"gazettes?{urlencode(query, doseq=True, safe=':')}", OWN_PATHS)


def _page_request(connection: Connection, span: Span, offset: int, **flags: bool) -> Request:
    times = [span.since.isoformat(), span.until.isoformat()]
    return list_request(_page_url(connection, span, offset), span=times, offset=offset, **flags)


def _page(body: bytes, url: str) -> Page:
    data = json_of(body)
    rows, total = list_at(data, "gazettes"), number_at(data, "total_gazettes")
    if total is None:
        raise unexpected("total_gazettes")
    errors: list[str] = []
    root = files_root(row.get(name) for row in rows if isinstance(row, dict) for name in ("txt_url", "url"))
    return Page(total, len(rows), unique(each(rows, lambda row: _gazette(row, url, root), errors)), errors)


def _gazette(row: Any, page_url: str, root: str) -> Entry:
    """Its text is downloaded when the service has extracted it: the PDF is often a scan, and far larger."""
    original = public_address(text_at(row, "url", required=True), page_url, root)
    url = public_address(text_at(row, "txt_url") or original, page_url, root)
    published, scraped = date_at(row, "date"), date_at(row, "scraped_at")
    if not published:
        raise unexpected("date")
    is_extra = row.get("is_extra_edition") is True
    metadata = {name: text_at(row, name) for name in STATED} | {"is_extra_edition": is_extra, "url": original}
    title = "Diário Oficial de {territory_name}/{state_code}, ".format_map(metadata) + f"{published:%d/%m/%Y}"
    title += (f", edição {metadata['edition']}" if metadata["edition"] else "") + (" (extra)" if is_extra else "")
    notes = {"scraped": (scraped or published).isoformat(), "scraped_at": text_at(row, "scraped_at")}
    return Entry(key_of(original, text_at(row, "territory_id")), url, title, metadata, notes)


def _at_known_addresses(connection: Connection, gazettes: Sequence[Entry]) -> list[Entry]:
    """A gazette stored as a PDF stays so when its text turns up: the two would differ though nothing changed."""
    keys = [gazette.key for gazette in gazettes]
    stored = connection.targets.filter(document__source=connection, document__key__in=keys).order_by("pk")
    latest = {key: (url, hint) for key, url, hint in stored.values_list("document__key", "url", "hint")}
    return [_as_stored(each, *latest[each.key]) if each.key in latest else each for each in gazettes]


def _as_stored(gazette: Entry, url: str, hint: dict[str, Any]) -> Entry:
    if hint.get(LINKED):
        # Once scraped again, its text may point elsewhere.
        is_same = hint["scraped_at"] == gazette.notes["scraped_at"]
        return replace(gazette, url=url, notes={**gazette.notes, LINKED: True}) if is_same else gazette
    is_original = key_of(url, gazette.metadata["territory_id"]) == gazette.key
    return replace(gazette, url=gazette.metadata["url"]) if is_original else gazette


def _stored_as_links(run: Run) -> Iterator[Request]:
    """The city's own file, for each gazette that release 0.2.0 stored as a link. Only a recent one's text is news."""
    connection, recent = run.connection, (today_of(run) - NEWS_DAYS * DAY).isoformat()
    versions = Version.objects.filter(document__source=connection.pk, in_force=True)
    small = versions.filter(snapshot__original__size__lte=LONGEST_LINK_FILE).select_related("snapshot__original")
    links = {}
    for version in small.iterator():
        with suppress(CollectorError):
            links[version.document_id] = link_in(version.snapshot.original.data)
    targets = connection.targets.filter(document__in=[pk for pk, link in links.items() if link])
    for pk, hint, baseline in targets.values_list("document", "hint", "baseline"):
        yield Request(links[pk], FILE, hint | {LINKED: True}, baseline=baseline or hint["scraped"] < recent)


def _following(job: Job, page: Page) -> list[tuple[Span, int]]:
    """The next page; or the span in halves, when it is past the cap or its rows shifted between pages."""
    span, offset = Span(*map(datetime.fromisoformat, job.target.hint["span"])), job.target.hint["offset"]
    if page.total < MOST_RESULTS:
        if page.rows and offset + page.rows < page.total:
            return [(span, offset + page.rows)]
        if (page.rows if not offset else _distinct_rows(job, page)) >= page.total:
            return []
    # If the service ignores the span, halving it would go on down to single seconds.
    is_filtered = all(span.holds(gazette.notes["scraped_at"]) for gazette in page.gazettes)
    if span.until - span.since <= SECOND or not is_filtered or not (offset or page.rows):
        page.errors.append(_("O serviço conta %(total)d diários, mas não entrega todos.") % {"total": page.total})
        return []
    return [(half, 0) for half in span.halves()]


def _distinct_rows(job: Job, last: Page) -> int:
    earlier = job.connection.targets.filter(role=LIST, last_run_id=job.run.pk, hint__span=job.target.hint["span"])
    pages = earlier.exclude(pk=job.target.pk).values_list("links", flat=True)
    keys = {key for links in pages for (key,) in links or ()} | {gazette.key for gazette in last.gazettes}
    return len(keys) + len(last.errors)


def _check_gazette(url: str, body: bytes) -> None:
    found, extension = sniff(body), url.partition("?")[0].rpartition(".")[2].lower()
    is_page = found in ("html", "xml", "json") and extension not in ("html", "htm")
    if is_page or (extension == "pdf" and found != "pdf"):
        raise not_the_document()
