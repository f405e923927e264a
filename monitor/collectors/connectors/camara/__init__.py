"""Câmara dos Deputados, API v2. It has no feed of updates, so matters and votes are found by date."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.legislative import records
from monitor.collectors.connectors.base import Get, Probed, address
from monitor.collectors.connectors.camara import answers
from monitor.collectors.connectors.cursor import DAY, Window, today_of
from monitor.collectors.connectors.houses import BALLOTS, MATTER, House, check_is, list_request, stamp_of
from monitor.collectors.connectors.houses.page import LIST, Page
from monitor.collectors.connectors.houses.probing import Prober
from monitor.collectors.connectors.shapes import each
from monitor.collectors.protocol import CollectorError, Request
from monitor.models import Connection, Job, Run
from monitor.models.work import READ_IF_MISSING

STEPS = "steps"
PATHS = {"legislator": "deputados", "party": "partidos", "body": "orgaos"}
ROWS: dict[str, Callable[[Any], Any]] = {
    "legislator": answers.legislator,
    "party": answers.party,
    "body": answers.body,
    "matter": answers.matter,
    "vote": answers.vote,
}


class Camara(House):
    name = "camara"
    label = "Câmara dos Deputados"
    default_url = "https://dadosabertos.camara.leg.br/api/v2"
    matters_path = "proposicoes"
    start_delay = 97

    def opening_requests(self, run: Run) -> Sequence[Request]:
        return [list_request(_paged(run.connection, path), kind) for kind, path in PATHS.items()]

    def matters_request(self, connection: Connection, window: Window) -> Request:
        url = _paged(connection, self.matters_path, dataInicio=window.start, dataFim=_day_after(window) or window.end)
        return list_request(url, MATTER, window)

    def votes_request(self, connection: Connection, window: Window) -> Request:
        end = {"dataFim": after} if (after := _day_after(window)) else {}  # left out, it means the year's end
        return list_request(_paged(connection, "votacoes", dataInicio=window.start, **end), "vote", window)

    def vote_sample_requests(self, run: Run, votes: Iterable[records.Vote]) -> Sequence[Request]:
        return [_ballots_request(run.connection, vote._replace(ballots_unavailable="")) for vote in votes]

    def page(self, job: Job) -> Page:
        readers = {LIST: self._list, MATTER: self._matter, STEPS: self._steps, BALLOTS: self._ballots}
        return readers[job.target.role](job)

    def probe(self, connection: Connection, get: Get) -> Iterator[Probed]:
        prober = Prober(get, lambda body: answers.envelope(body).rows)
        for kind, path in PATHS.items():
            yield prober.rows(path, _paged(connection, path), ROWS[kind], may_be_empty=False)
        yield prober.rows("proposicoes", _paged(connection, self.matters_path), answers.matter)
        for matter in prober.found[:1]:
            url = self.matter_request(connection, matter.source_id, listed=True).url
            yield prober.one("proposicoes/{id}", url, answers.detail)
            yield prober.rows("proposicoes/{id}/tramitacoes", f"{url}/tramitacoes", answers.step)
        today = timezone.localdate()
        window = Window(max(today - 29 * DAY, today.replace(month=1, day=1)), today)
        yield prober.rows("votacoes", self.votes_request(connection, window).url, answers.vote)
        for vote in prober.found[:1]:
            yield prober.rows("votacoes/{id}/votos", _ballots_request(connection, vote).url, answers.ballot)

    def _list(self, job: Job) -> Page:
        page, envelope = Page(job.target.hint["kind"]), answers.envelope(job.body)
        found = each(envelope.rows, ROWS[page.kind], page.errors)
        page.listed = [record.source_id for record in found]
        page.requests = _later_pages(job, envelope)
        if page.kind == MATTER:
            found = self._suspect_matters(job, found) if job.run.is_reconciliation else found
            page.requests += [self.matter_request(job.connection, matter.source_id, listed=True) for matter in found]
        elif page.kind == "vote":
            page.requests += self._ballot_requests(job, found)
        else:
            page.records = found
        return page

    def _suspect_matters(self, job: Job, listed: list[records.Matter]) -> list[records.Matter]:
        """The list says that each had a step in its period, and gives its number and summary."""
        first, last = job.target.hint["first"], (date.fromisoformat(job.target.hint["last"]) + DAY).isoformat()
        stored: dict[str, Any] = self.store(job.connection, MATTER).records(matter.source_id for matter in listed)
        return [
            matter
            for matter in listed
            if not (known := stored.get(matter.source_id))
            or (known.designation, known.summary) != (matter.designation, matter.summary)
            or not any(first <= step.occurred_at[:10] <= last for step in known.steps)
        ]

    def _ballot_requests(self, job: Job, listed: list[records.Vote]) -> list[Request]:
        connection = job.connection
        if not job.run.is_reconciliation:
            return self.unless_stamped(connection, "vote", [_ballots_request(connection, vote) for vote in listed])
        stored: dict[str, Any] = self.store(connection, "vote").records(vote.source_id for vote in listed)
        as_listed = {vote._replace(ballots=(), ballots_unavailable="") for vote in stored.values()}
        return [_ballots_request(connection, vote) for vote in listed if vote not in as_listed]

    def _matter(self, job: Job) -> Page:
        """Nothing is stored until the steps are in, so that one move makes one change."""
        matter = answers.detail(job.body)
        check_is(matter.source_id, job.target.hint)
        hint = {"id": matter.source_id, "record": records.fields_of(matter)}
        return Page(MATTER, requests=[Request(f"{job.target.url}/tramitacoes", STEPS, hint, always_read=True)])

    def _steps(self, job: Job) -> Page:
        page, hint = Page(MATTER), job.target.hint
        steps = tuple(each(_unpaged(job), answers.step, page.errors))
        page.records = [records.Matter(**hint["record"], steps=steps)]
        page.incomplete = {hint["id"]} if page.errors else set()
        return page

    def _ballots(self, job: Job) -> Page:
        page, hint = Page("vote"), job.target.hint
        vote = records.Vote(**hint["record"])
        if job.is_expectedly_missing:
            page.records = [vote._replace(ballots_unavailable=records.YES)]
            return page
        page.records = [vote._replace(ballots=tuple(each(_unpaged(job), answers.ballot, page.errors)))]
        page.incomplete = {vote.source_id} if page.errors else set()
        # A recent vote may still be corrected.
        is_settled = vote.held_on < (today_of(job.run) - self.overlap_days * DAY).isoformat()
        page.stamp = hint["stamp"] if is_settled else ""
        return page


def _paged(connection: Connection, path: str, **query: object) -> str:
    """In order of id, so that new rows do not push others across pages."""
    return address(connection, path, **query, ordem="asc", ordenarPor="id", itens=answers.PAGE_SIZE)


def _day_after(window: Window) -> date | None:
    """`dataFim` is said to be exclusive, and must be in the same year."""
    after = window.end + DAY
    return after if after.year == window.end.year else None


def _later_pages(job: Job, envelope: answers.Envelope) -> list[Request]:
    """The first page asks for all the others, so that one that keeps failing hides none after it."""
    hint, url = job.target.hint, job.target.url.partition("&pagina=")[0]
    number = hint.get("page", 1)
    if not envelope.has_next:
        return []
    if not envelope.rows or 0 < envelope.next_page <= number or number >= answers.MOST_PAGES:
        raise CollectorError(_("A paginação da fonte não termina."))
    last = max(envelope.last_page, 2) if number == 1 else number + 1
    later = range(number + 1, last + 1)
    return [Request(f"{url}&pagina={page}", LIST, hint | {"page": page}, always_read=True) for page in later]


def _unpaged(job: Job) -> list[Any]:
    envelope = answers.envelope(job.body)
    if envelope.has_next:
        raise CollectorError(_("A fonte passou a paginar uma lista que vinha inteira."))
    return envelope.rows


def _ballots_request(connection: Connection, vote: records.Vote) -> Request:
    fields = records.fields_of(vote)
    hint = {"id": vote.source_id, "record": fields, "stamp": stamp_of(fields), READ_IF_MISSING: True}
    return Request(address(connection, f"votacoes/{vote.source_id}/votos"), BALLOTS, hint, always_read=True)
