"""Querido Diário: municipal gazettes. The cursor follows when each was scraped, since cities publish late."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any
from urllib.parse import urlencode, urljoin

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from ingestion.reading.files import sniff
from monitor.collectors.connectors.base import Get, OptionsForm, Probed, probed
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
from monitor.collectors.connectors.reporting import add_findings
from monitor.collectors.connectors.shapes import date_at, each, json_of, list_at, number_at, text_at, unexpected
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage, Request
from monitor.models import Connection, Job, Run
from monitor.net.errors import InvalidUrlError
from monitor.net.messages import Response
from monitor.net.urls import normalise_url

OWN_PATHS = ("gazettes", "docs")
PAGE_SIZE = 100
MOST_RESULTS = 10_000  # the service neither counts nor pages past this
SECOND = timedelta(seconds=1)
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

    def read_document(self, job: Job) -> ParsedDocument:
        _check_gazette(job.target.url, job.body)
        return document_of(job)

    def wave_ended(self, run: Run, cursor: Cursor, *, failed: bool) -> None:
        super().wave_ended(run, cursor, failed=failed)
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
    return Page(total, len(rows), unique(each(rows, lambda row: _gazette(row, url), errors)), errors)


def _gazette(row: Any, page_url: str) -> Entry:
    """Its text is downloaded when the service has extracted it: the PDF is often a scan, and far larger."""
    try:
        original = normalise_url(urljoin(page_url, text_at(row, "url", required=True)))
        url = normalise_url(urljoin(page_url, text_at(row, "txt_url") or original))
    except (InvalidUrlError, ValueError) as error:
        raise CollectorError(str(error)) from None
    published, scraped = date_at(row, "date"), date_at(row, "scraped_at")
    if not published:
        raise unexpected("date")
    is_extra = row.get("is_extra_edition") is True
    metadata = {name: text_at(row, name) for name in STATED} | {"is_extra_edition": is_extra, "url": original}
    title = "Diário Oficial de {territory_name}/{state_code}, ".format_map(metadata) + f"{published:%d/%m/%Y}"
    title += (f", edição {metadata['edition']}" if metadata["edition"] else "") + (" (extra)" if is_extra else "")
    notes = {"scraped": (scraped or published).isoformat(), "scraped_at": text_at(row, "scraped_at")}
    return Entry(original, url, title, metadata, notes)


def _at_known_addresses(connection: Connection, gazettes: Sequence[Entry]) -> list[Entry]:
    """A gazette stored as a PDF stays so when its text turns up: the two would differ though nothing changed."""
    keys = [gazette.key for gazette in gazettes]
    stored = connection.targets.filter(document__source=connection, document__key__in=keys)
    urls = dict(stored.values_list("document__key", "url"))
    return [replace(gazette, url=urls.get(gazette.key, gazette.url)) for gazette in gazettes]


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
