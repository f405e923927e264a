"""What the connectors of both houses share. An adapter says what to ask and turns each answer into a `Page`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby
from typing import Any

import orjson
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.legislative import records
from ingestion.legislative.keys import Key
from ingestion.legislative.projection import rows_of
from ingestion.legislative.storing import Capture, RecordStore
from ingestion.models import Change
from ingestion.versions.snapshots import digest
from monitor.collectors import outbox
from monitor.collectors.connectors.base import Connector, address, start_date
from monitor.collectors.connectors.cursor import DAY, Cursor, Window, ask_next_sync, today_of, windows
from monitor.collectors.connectors.first_load import predates_source
from monitor.collectors.connectors.houses import comparing
from monitor.collectors.connectors.houses.lists import Listing, Lists
from monitor.collectors.connectors.houses.page import LIST, ROSTERS, Page
from monitor.collectors.connectors.reporting import add_findings, add_note
from monitor.collectors.protocol import CollectorError, ParsedPage, Request
from monitor.models import Connection, Finding, Job, Run
from monitor.models.work import READ_IF_MISSING

RECONCILED_DAYS = 90
SAMPLE_SIZE = 200
MOST_LOST_TO_AN_EMPTY_LIST = 2
MATTER, BALLOTS = "matter", "ballots"


def stamp_of(row: Any) -> str:
    return digest(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))[:16]


def list_request(url: str, kind: str, window: Window | None = None) -> Request:
    days = {"first": window.start.isoformat(), "last": window.end.isoformat()} if window else {}
    return Request(url, LIST, {"kind": kind, **days}, always_read=True)


class House(Connector):
    name: str  # `source` in the typed tables
    matters_path: str

    @abstractmethod
    def page(self, job: Job) -> Page: ...

    @abstractmethod
    def votes_request(self, connection: Connection, window: Window) -> Request: ...

    @abstractmethod
    def matters_request(self, connection: Connection, window: Window) -> Request: ...

    def store(self, connection: Connection, kind: str) -> RecordStore:
        return RecordStore(connection, self.name, kind)

    def matter_request(self, connection: Connection, record_id: str, *, listed: bool, **hint: str) -> Request:
        """A 404 for a matter that a list has just named is a failure; for any other, it says that it is gone."""
        url = address(connection, f"{self.matters_path}/{record_id}")
        return Request(url, MATTER, {"id": record_id, READ_IF_MISSING: not listed, **hint}, always_read=True)

    def day_request(self, connection: Connection, day: str) -> Request:
        return self.votes_request(connection, Window(date.fromisoformat(day), date.fromisoformat(day)))

    def unless_stamped(self, connection: Connection, kind: str, requests: Sequence[Request]) -> list[Request]:
        """Leave out those whose hint has the `stamp` that their stored answer had."""
        stamps = dict(connection.targets.filter(url__in=[r.url for r in requests]).values_list("url", "links"))
        same = [request.hint["id"] for request in requests if stamps.get(request.url) == [request.hint["stamp"]]]
        stored = self.store(connection, kind).shown(same) if same else {}
        return [request for request in requests if request.hint["id"] not in stored]

    def window_requests(self, run: Run, window: Window) -> Sequence[Request]:
        return [self.matters_request(run.connection, window), self.votes_request(run.connection, window)]

    def retries_of(self, connection: Connection, failed: Request) -> Sequence[Request]:
        hint = failed.hint
        if failed.role == BALLOTS:
            return [self.day_request(connection, hint["record"]["held_on"])]
        if "id" in hint:
            return [self.matter_request(connection, hint["id"], listed=False)]
        if "first" not in hint:
            return [failed]
        # Certain pages of a long list always time out, where the lists of its days do not.
        ask = self.matters_request if hint["kind"] == MATTER else self.votes_request
        days = windows(date.fromisoformat(hint["first"]), date.fromisoformat(hint["last"]), 1)
        return [replace(ask(connection, day), baseline=failed.baseline) for day in days]

    def parse(self, job: Job) -> ParsedPage:
        hint = job.target.hint
        page = (
            Page(MATTER, gone=[hint["id"]])
            if job.is_expectedly_missing and job.target.role == MATTER
            else self.page(job)
        )
        if page.kind in ROSTERS and not page.records and not page.errors:
            raise CollectorError(_("A lista veio vazia. Nada foi removido."))
        store = self.store(job.connection, page.kind)
        captures = store.capture(page.records, job.target.url, job.checked_at, page.incomplete)
        baseline = page.is_first_capture(job)
        requests = [replace(request, baseline=True) for request in page.requests] if baseline else page.requests
        parsed = ParsedPage(links=page.listed, requests=requests, errors=page.errors)
        if job.run.is_reconciliation:
            drift = [*comparing.drift(store, captures), *comparing.extras(store, page.gone)]
            parsed.findings = [finding for _record, finding in drift]
            parsed.writes.append(partial(self._plan_repairs, job.connection, store, drift, baseline=baseline))
            if drift and page.listed is None:
                parsed.links = []  # forget its stamp, so that the next sync asks for it
        else:
            parsed.record_changes = partial(self._keep, job, store, captures, page.gone, baseline=baseline)
            if page.listed is None:
                parsed.links = [page.stamp] if page.stamp and not page.errors else []
        return parsed

    def sync_ended(self, run: Run) -> None:
        holding, lists = outbox.holding([run.connection_id]), Lists(run)
        for kind, record_ids in lists.seen.items():
            self.store(run.connection, kind).mark(record_ids, listed=True)
        unlisted: dict[str, set[str]] = {}
        for listing, record_ids in self._unlisted(run, lists):
            unlisted.setdefault(listing.kind, set()).update(record_ids)
        for kind, record_ids in unlisted.items():
            changes = self.store(run.connection, kind).miss(record_ids, timezone.now(), hold=bool(holding))
            outbox.announce([(run, change) for change in changes], holding)
        if unavailable := run.checks.filter(target__role=BALLOTS, http_status__in=(404, 410)).count():
            add_note(run, _("Votações cujos votos a fonte não entrega (HTTP 404): %d.") % unavailable)

    def reconciliation_requests(self, run: Run) -> Sequence[Request]:
        connection, today = run.connection, today_of(run)
        periods = windows(max(start_date(connection), today - RECONCILED_DAYS * DAY), today, self.window_days)
        lists = (ask(connection, period) for period in periods for ask in (self.matters_request, self.votes_request))
        return [*self.opening_requests(run), *lists]

    def sample_requests(self, run: Run) -> Sequence[Request]:
        connection = run.connection
        matters = [self.matter_request(connection, record_id, listed=False) for record_id in self._sample(run, MATTER)]
        votes: Any = self.store(connection, "vote").records(self._sample(run, "vote")).values()
        return [*matters, *self.vote_sample_requests(run, votes)]

    @abstractmethod
    def vote_sample_requests(self, run: Run, votes: Iterable[records.Vote]) -> Sequence[Request]: ...

    def reconciliation_ended(self, run: Run) -> None:
        lists, counts = Lists(run), []
        for listing, unlisted in self._unlisted(run, lists):
            store = self.store(run.connection, listing.kind)
            extras = comparing.extras(store, sorted(unlisted))
            add_findings(run, [finding for _record, finding in extras])
            self._plan_repairs(run.connection, store, extras)
            values = {"list": listing, "there": len(listing.ids), "here": len(store.shown(listing.ids)) + len(unlisted)}
            counts.append(_("%(list)s: %(there)d na fonte, %(here)d no acervo") % values)
        add_note(run, _("Listas conferidas – %s.") % ("; ".join(counts) or _("nenhuma")))
        read = run.checks.filter(problem="")
        details = {role: read.filter(target__role=role).count() for role in (MATTER, BALLOTS)}
        add_note(run, _("Proposições relidas por inteiro: %d.") % details[MATTER])
        add_note(run, _("Votações com placar conferido: %d.") % self.votes_recounted(lists, details[BALLOTS]))
        if not Cursor.of(run.connection.cursor).loaded:  # a sync has yet to give these lists their first reading
            run.connection.targets.filter(worked=False).update(links=None)

    def votes_recounted(self, lists: Lists, ballot_answers: int) -> int:
        return ballot_answers

    def _keep(
        self, job: Job, store: RecordStore, captures: Sequence[Capture], gone: Sequence[str], *, baseline: bool
    ) -> list[Change]:
        if not captures and not gone:
            return []
        hold = bool(outbox.holding([job.run.connection_id]))
        found = [capture.record for capture in captures] if baseline else []
        old = {record.source_id for record in found if predates_source(job, records.day_of(record))}
        return [*store.keep(captures, hold=hold, baseline=old), *store.miss(gone, job.checked_at, hold=hold)]

    def _unlisted(self, run: Run, lists: Lists) -> Iterator[tuple[Listing, set[str]]]:
        """Each whole list, with the stored records of its period that no list named."""
        for kind, group in groupby(lists.whole, lambda listing: listing.kind):
            listings = list(group)
            among = {day for listing in listings for day in listing.days}
            # A list of matters names only those that moved, so it says nothing of the others.
            unseen = {} if kind == MATTER else self.store(run.connection, kind).days(among=among, but=lists.seen[kind])
            for listing in listings:
                unlisted = {record_id for record_id, day in unseen.items() if listing.first <= day <= listing.last}
                if not listing.ids and len(unlisted) > MOST_LOST_TO_AN_EMPTY_LIST:
                    self._distrust(run, listing, len(unlisted))
                    unlisted = set()
                yield listing, unlisted

    def _distrust(self, run: Run, listing: Listing, stored: int) -> None:
        error = _("A lista de %(list)s veio vazia, mas o acervo tem %(count)d. Nada foi removido.")
        run.error, run.list_emptied = run.error or error % {"list": listing, "count": stored}, True
        if listing.first < listing.last and not run.is_reconciliation:
            self._read_again_from(run.connection, date.fromisoformat(listing.first))

    def _read_again_from(self, connection: Connection, day: date) -> None:
        cursor = Cursor.locked(connection)
        cursor.through = min(cursor.through, (day + self.overlap_days * DAY).isoformat())
        cursor.save(connection)

    def _plan_repairs(
        self, connection: Connection, store: RecordStore, drift: Sequence[comparing.Drift], *, baseline: bool = False
    ) -> None:
        """Change no record, but see to it that the next sync reads these again. It always reads the rosters."""
        if not drift:
            return
        store.mark([record.source_id for record, finding in drift if finding.kind == Finding.Kind.EXTRA], listed=False)
        rows_of(self.name, store.kind, [record.source_id for record, _finding in drift]).update(digest="")
        repairs = [
            self.day_request(connection, record.held_on)
            if isinstance(record, records.Vote)
            else self.matter_request(connection, record.source_id, listed=False)
            for record, _finding in drift
            if store.kind not in ROSTERS
        ]
        ask_next_sync(connection, [replace(repair, baseline=baseline) for repair in repairs])

    def _sample(self, run: Run, kind: str) -> list[str]:
        """Half are the newest records. The other half moves on through the rest at each reconciliation."""
        cursor, store = Cursor.locked(run.connection), self.store(run.connection, kind)
        documents = store.documents().order_by("-pk").values_list("pk", "key")
        newest = list(documents[: SAMPLE_SIZE // 2])
        below = cursor.own.pop(f"sampled_{kind}", newest[-1][0] if newest else 0)
        stretch = list(documents.filter(pk__lt=below)[: SAMPLE_SIZE // 2])
        if stretch and documents.filter(pk__lt=stretch[-1][0]).exists():
            cursor.own[f"sampled_{kind}"] = stretch[-1][0]
        cursor.save(run.connection)
        return list(store.shown(Key.parse(key).record_id for _pk, key in newest + stretch))


def check_is(record_id: str, hint: Mapping[str, Any]) -> None:
    if record_id != hint["id"]:
        raise CollectorError(_("A fonte respondeu com outro registro (%(id)s).") % {"id": record_id})
