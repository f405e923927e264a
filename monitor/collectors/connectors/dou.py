"""Diário Oficial da União: a page for each day and section holds the index as JSON, and each act has a page."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any
from urllib.parse import parse_qs, quote
from zlib import crc32

from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from ingestion.reading import Reading, Rules, SelectorMissedError, read
from ingestion.reading.decoding import decode
from monitor.collectors.connectors.base import Get, Probed, probed
from monitor.collectors.connectors.cursor import DAY, Window, today_of, windows
from monitor.collectors.connectors.documents import GazetteConnector, document_of, not_the_document, under_root
from monitor.collectors.connectors.documents.listing import Entry, list_request, parse_whole_list, unique
from monitor.collectors.connectors.dou_acts import STATED, DouOptions, is_selected, place_of
from monitor.collectors.connectors.dou_routes import Listed, stored_by_the_other_route, take_over
from monitor.collectors.connectors.first_load import is_first_reading, predates_source
from monitor.collectors.connectors.shapes import each, json_of, list_at, text_at, unexpected, value_at
from monitor.collectors.protocol import CollectorError, ParsedDocument, ParsedPage, Request
from monitor.models import Connection, Job, Problem, Run
from monitor.net.messages import Response

OWN_PATHS = ("leiturajornal", "web", "consulta")
ACT_SELECTOR = ".texto-dou"
LONGEST_NAME = 500
OPENING_WORDS = 8
PROBED_DAYS = 5  # enough to reach back past a long weekend

# Another script on the page has an empty `jsonArray` of its own.
_INDEX = re.compile(r"""<script\s(?:[^<>]*\s)?id\s*=\s*["']?params["'\s>]""", re.IGNORECASE)
_SCRIPT_END = re.compile(r"</script", re.IGNORECASE)
_EDITION = re.compile(r"do[123][a-z_]{0,10}")


@dataclass
class Index:
    acts: list[Entry]
    extra_editions: list[str]
    errors: list[str]


class Dou(GazetteConnector):
    label = "Diário Oficial da União (site)"
    default_url = "https://www.in.gov.br/"
    options_form = DouOptions
    headers: Mapping[str, str] = {"Accept": "text/html"}
    obeys_robots = True  # a site, not an API

    def validate(self, connection: Connection) -> None:
        pasted = parse_qs(connection.url.partition("?")[2]).get("secao")
        if pasted and isinstance(connection.options, dict):
            connection.options = {"sections": pasted[0][:3]} | connection.options
        super().validate(connection)
        connection.include_selector = connection.include_selector or ACT_SELECTOR

    def window_requests(self, run: Run, window: Window) -> Sequence[Request]:
        """A bad day in the past holds the cursor, but must not keep later days from being read."""
        return [
            _index_request(run.connection, day, section, vital=day == today_of(run))
            for day, _last in windows(*window, days=1)
            for section in run.connection.options["sections"]
        ]

    def read_list(self, job: Job) -> ParsedPage:
        day, section = date.fromisoformat(job.target.hint["day"]), job.target.hint["section"]
        index = _index(job.connection, job.body, day, section)
        if job.target.links and not index.acts:
            raise CollectorError(_("O índice deste dia, que já listou atos, veio vazio."))
        baseline = is_first_reading(job) and predates_source(job, day.isoformat())
        wanted = _selected(job.connection, index.acts)
        parsed = parse_whole_list(job, index.acts, wanted, index.errors, baseline=baseline)
        listed = [Listed(act.key, place_of(act.metadata, act.title), act.notes["opening"]) for act in wanted]
        parsed.writes.insert(0, partial(take_over, stored_by_the_other_route(job, listed)))
        extras = [_index_request(job.connection, day, name, baseline=baseline) for name in index.extra_editions]
        parsed.requests = extras + parsed.requests
        return parsed

    def read_document(self, job: Job) -> ParsedDocument:
        reading, is_sure = _act(job.body, job.final_url, job.content_type, job.connection.rules, job.target.hint)
        return document_of(job, reading, vouched=is_sure, quiet=job.target.baseline and not job.target.worked)

    def probe(self, connection: Connection, get: Get) -> Iterator[Probed]:
        section, acts = connection.options["sections"][0], list[Entry]()
        day = timezone.localdate(timezone=timezone.get_default_timezone())

        def describe_index(response: Response) -> str:
            index = _index(connection, response.body, day, section)
            if index.errors:
                raise CollectorError(index.errors[0])
            acts.extend(index.acts)
            counts = {"all": len(acts), "selected": len(_selected(connection, acts))}
            return _("atos: %(all)d; nos filtros: %(selected)d") % counts

        def describe_act(response: Response) -> str:
            reading, _is_sure = _act(response.body, response.url, "", connection.rules, acts[0].request().hint)
            return _("texto de %(size)d caracteres") % {"size": len(reading.text)}

        for _attempt in range(PROBED_DAYS):
            what = _("Índice de %(day)s") % {"day": f"{day:%d/%m/%Y}"}
            url = _index_request(connection, day, section).url
            yield (result := probed(get, what, url, describe_index))
            if acts or not result.ok:
                yield from (probed(get, act.title, act.url, describe_act) for act in acts[:1])
                return
            day -= DAY
        yield Probed(_("Atos"), url, False, _("Nenhum ato nos últimos %(days)d dias.") % {"days": PROBED_DAYS})


def _index_request(connection: Connection, day: date, section: str, **flags: bool) -> Request:
    url = under_root(connection, f"leiturajornal?data={day:%d-%m-%Y}&secao={section}", OWN_PATHS)
    return list_request(url, day=day.isoformat(), section=section, **flags)


def _index(connection: Connection, body: bytes, day: date, section: str) -> Index:
    data = _embedded_json(decode(body)[0])
    shown_day, shown_section = text_at(data, "dateUrl", required=True), text_at(data, "section") or section
    if shown_day.replace("/", "-") != f"{day:%d-%m-%Y}" or shown_section[:3].lower() != section[:3]:
        message = _("Veio o índice de outro dia ou seção (%(day)s, %(section)s).")
        raise CollectorError(message % {"day": shown_day[:20], "section": shown_section[:20]})
    errors: list[str] = []
    acts = unique(each(list_at(data, "jsonArray"), lambda row: _entry(connection, row), errors))
    return Index(acts, _extra_editions(data, section), errors)


def _embedded_json(page: str) -> Any:
    start = _INDEX.search(page)
    if not start or not (end := _SCRIPT_END.search(page, start.end())):
        message = _("A página veio sem o índice do dia. Pode ser uma página de bloqueio, de manutenção ou de erro.")
        raise CollectorError(message, Problem.IMPOSTOR)
    return json_of(page[start.end() - 1 : end.start()].partition(">")[2].encode())


def _extra_editions(data: Any, section: str) -> list[str]:
    if len(section) > len("do1"):
        return []
    flags = value_at(data, "typeNormDay")
    if not isinstance(flags, dict):  # the index does not say whether there is an extra edition, so ask for it
        return [f"{section}e"]
    names = [name.lower() for name, exists in flags.items() if exists]
    return [name for name in names if name.startswith(section) and _EDITION.fullmatch(name)]


def _entry(connection: Connection, row: Any) -> Entry:
    name = text_at(row, "urlTitle", required=True)
    path = quote(name, safe="/*")  # real names hold both
    if len(path) > LONGEST_NAME or {".", ".."} & set(name.split("/")):
        raise unexpected("urlTitle")
    metadata = {field: text_at(row, field) for field in STATED}
    metadata["hierarchyStr"] = metadata["hierarchyStr"] or "/".join(
        map(text_at, list_at(row, "hierarchyList", required=False))
    )
    title = text_at(row, "title") or text_at(row, "titulo") or name
    content = text_at(row, "content")
    notes = {"opening": " ".join(_slug_words(content).split()[:OPENING_WORDS]), "content": crc32(content.encode())}
    return Entry(name, under_root(connection, f"web/dou/-/{path}", OWN_PATHS), title, metadata, notes)


def _selected(connection: Connection, acts: Sequence[Entry]) -> list[Entry]:
    return [act for act in acts if is_selected(connection, act.metadata)]


def _slug_words(text: str) -> str:
    """Stored hints hold this form, so another would have every act downloaded again."""
    return f" {slugify(text.replace('/', ' ')).replace('-', ' ')} "


def _act(body: bytes, url: str, content_type: str, rules: Rules, hint: Mapping[str, Any]) -> tuple[Reading, bool]:
    """Its reading, and whether it is surely the act. Articles alone do not prove that: a firewall may quote one."""
    try:
        reading = read(body, url, content_type=content_type, rules=rules)
        is_sure = reading.format == "html" or _is_named(reading, hint)
    except SelectorMissedError:  # as after a redesign
        reading = read(body, url, content_type=content_type, rules=replace(rules, include_selector=""))
        is_sure = _is_named(reading, hint)
    if not reading.provisions or not (is_sure or any(provision.article for provision in reading.provisions)):
        raise not_the_document()
    return reading, is_sure


def _is_named(reading: Reading, hint: Mapping[str, Any]) -> bool:
    text = _slug_words(f"{reading.title} {reading.text}")
    return any(_slug_words(mark) in text for mark in (hint["title"], hint["opening"]) if mark)
