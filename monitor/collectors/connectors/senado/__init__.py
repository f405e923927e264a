"""Senado Federal, legislative open data: /processo and /votacao, and the three rosters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.legislative import records
from monitor.collectors.connectors.base import Get, Probed, address, start_date
from monitor.collectors.connectors.cursor import DAY, Cursor, Window, today_of
from monitor.collectors.connectors.first_load import is_first_load
from monitor.collectors.connectors.houses import MATTER, RECONCILED_DAYS, House, check_is, list_request, stamp_of
from monitor.collectors.connectors.houses.lists import Lists
from monitor.collectors.connectors.houses.page import Page
from monitor.collectors.connectors.houses.probing import Prober
from monitor.collectors.connectors.houses.values import time_at
from monitor.collectors.connectors.reporting import add_note
from monitor.collectors.connectors.senado import answers
from monitor.collectors.connectors.shapes import each, json_of, object_at
from monitor.collectors.protocol import Request
from monitor.models import Connection, Job, Run

FEED, RELOAD = "feed", "reload"
LONGEST_FEED_DAYS = 30
IDS_PER_REQUEST = 50  # the service takes 100, but the address would be too long
ROSTERS: dict[str, tuple[str, tuple[str, ...], Callable[[Any], records.Record]]] = {
    "legislator": (
        "senador/lista/atual",
        ("ListaParlamentarEmExercicio", "Parlamentares", "Parlamentar"),
        answers.legislator,
    ),
    "party": ("composicao/lista/partidos", ("ListaPartidos", "Partidos", "Partido"), answers.party),
    "body": ("comissao/lista/colegiados", ("ListaColegiados", "Colegiados", "Colegiado"), answers.body),
}


class Senado(House):
    name = "senado"
    label = "Senado Federal"
    default_url = "https://legis.senado.leg.br/dadosabertos"
    matters_path = "processo"
    start_delay = 193
    cannot_wait = (FEED,)

    def opening_requests(self, run: Run) -> Sequence[Request]:
        return [list_request(address(run.connection, path), kind) for kind, (path, *_rest) in ROSTERS.items()]

    def window_requests(self, run: Run, window: Window) -> Sequence[Request]:
        """The feed goes with the first window, so that the cursor cannot move unless it was read."""
        requests = [] if "reloading" in run.state else self._catch_up(run)
        if run.state["reloading"]:  # these may have closed, and so be in no other list
            days = {"dataInicioDeliberacao": window.start, "dataFimDeliberacao": window.end}
            requests.append(self._processes(run.connection, RELOAD, **days))
        return [*requests, *super().window_requests(run, window)]

    def matters_request(self, connection: Connection, window: Window) -> Request:
        url = address(connection, "processo", dataInicioApresentacao=window.start, dataFimApresentacao=window.end)
        return list_request(url, MATTER, window)

    def votes_request(self, connection: Connection, window: Window) -> Request:
        # A day more, since nothing says whether `dataFim` is included.
        url = address(connection, "votacao", dataInicio=window.start, dataFim=window.end + DAY)
        return list_request(url, "vote", window)

    def reconciliation_requests(self, run: Run) -> Sequence[Request]:
        days = (today_of(run) - start_date(run.connection)).days
        return [*super().reconciliation_requests(run), self._feed(run.connection, days)]

    def vote_sample_requests(self, run: Run, votes: Iterable[records.Vote]) -> Sequence[Request]:
        listed_since = (today_of(run) - RECONCILED_DAYS * DAY).isoformat()
        return [self.day_request(run.connection, vote.held_on) for vote in votes if vote.held_on < listed_since]

    def votes_recounted(self, lists: Lists, ballot_answers: int) -> int:
        return len(lists.seen["vote"])

    def page(self, job: Job) -> Page:
        if job.target.role == MATTER:
            return self._matter(job)
        page = Page(job.target.hint["kind"])
        if page.kind == MATTER:
            return self._mentions(job, page)
        if page.kind == "vote":
            page.records = each(answers.rows(job.body), partial(_vote, page), page.errors)
            page.records = [vote for vote in page.records if _is_wanted(vote, job)]
        else:
            _path, where, parse = ROSTERS[page.kind]
            page.records = each(answers.rows(job.body, *where), parse, page.errors)
        page.listed = [record.source_id for record in page.records]
        return page

    def probe(self, connection: Connection, get: Get) -> Iterator[Probed]:
        for path, where, parse in ROSTERS.values():
            roster = Prober(get, partial(_rows_at, where))
            yield roster.rows(path, address(connection, path), parse, may_be_empty=False)
        prober, today = Prober(get, answers.rows), timezone.localdate()
        yield prober.rows("processo", self._feed(connection, 0).url, answers.mention)
        for mention in prober.found[:1]:
            url = self.matter_request(connection, mention.source_id, listed=True).url
            yield prober.one("processo/{id}", url, lambda body: answers.whole(answers.matter, object_at(json_of(body))))
        url = self.votes_request(connection, Window(today - 29 * DAY, today)).url
        yield prober.rows("votacao", url, partial(answers.whole, answers.vote))

    def _catch_up(self, run: Run) -> list[Request]:
        connection, through = run.connection, Cursor.of(run.connection.cursor).through
        gap = (today_of(run) - (date.fromisoformat(through) if through else start_date(connection))).days
        # The day of the last sync counts too: it may have run early in that day.
        run.state["reloading"] = gap + bool(through) > LONGEST_FEED_DAYS
        requests = [self._feed(connection, gap + self.overlap_days if through else gap)]
        if run.state["reloading"]:
            add_note(run, _("Recarga completa: são %d dias a cobrir, e o Senado só informa os últimos 30.") % gap)
            stored = sorted(self.store(connection, MATTER).days())
            batches = [stored[start : start + IDS_PER_REQUEST] for start in range(0, len(stored), IDS_PER_REQUEST)]
            requests.append(self._processes(connection, RELOAD, tramitando="S"))
            requests += [self._processes(connection, RELOAD, idProcesso=batch) for batch in batches]
        return requests

    def _feed(self, connection: Connection, days: int) -> Request:
        return self._processes(connection, FEED, numdias=min(max(days, 1), LONGEST_FEED_DAYS))

    def _processes(self, connection: Connection, role: str, **query: object) -> Request:
        return replace(list_request(address(connection, "processo", **query), MATTER), role=role)

    def _mentions(self, job: Job, page: Page) -> Page:
        connection = job.connection
        found = each(answers.rows(job.body), lambda row: (answers.mention(row), stamp_of(row)), page.errors)
        if job.target.role == RELOAD:
            since, page.is_widened = start_date(connection).isoformat(), is_first_load(job.run)
            dormant = {mention.source_id for mention, _stamp in found if "" < mention.last_day < since}
            dormant -= self.store(connection, MATTER).shown(dormant).keys()
            found = [(mention, stamp) for mention, stamp in found if mention.source_id not in dormant]
        page.listed = [mention.source_id for mention, _stamp in found]
        requests = [
            self.matter_request(connection, mention.source_id, listed=True, stamp=stamp, updated_at=mention.updated_at)
            for mention, stamp in found
        ]
        page.requests = self.unless_stamped(connection, MATTER, requests)
        return page

    def _matter(self, job: Job) -> Page:
        page, hint, row = Page(MATTER), job.target.hint, object_at(json_of(job.body))
        matter = answers.matter(row, page.errors)
        check_is(matter.source_id, hint)
        page.records, page.incomplete = [matter], {matter.source_id} if page.errors else set()
        # A cache in front of the service may serve a detail older than the list that named it.
        if "" < hint.get("updated_at", "") <= time_at(row, "dthUltimaAtualizacao"):
            page.stamp = hint["stamp"]
        return page


def _vote(page: Page, row: Any) -> records.Record:
    errors: list[str] = []
    vote = answers.vote(row, errors)
    if errors:
        page.incomplete.add(vote.source_id)
        page.errors += [_("votação %(id)s, %(error)s") % {"id": vote.source_id, "error": error} for error in errors]
    return vote


def _is_wanted(vote: records.Record, job: Job) -> bool:
    """The day after a window belongs to the next one, unless it has yet to come."""
    last = job.target.hint["last"]
    return bool(records.day_of(vote) <= last or last >= today_of(job.run).isoformat())


def _rows_at(path: tuple[str, ...], body: bytes) -> list[Any]:
    return answers.rows(body, *path)
