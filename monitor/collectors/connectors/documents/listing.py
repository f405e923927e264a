"""Comparing the documents that a list names with those that are stored."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from ingestion.models import Document
from monitor.collectors.connectors.cursor import ask_next_sync
from monitor.collectors.protocol import ParsedPage, Request
from monitor.models import Connection, Finding, Job, Need, Target

LIST, FILE, UNAVAILABLE = "list", "file", "unavailable"
SAMPLE_SIZE = 20  # documents of each list that a reconciliation downloads again


@dataclass(frozen=True, slots=True)
class Entry:
    """One document, as a list names it. When anything here changes, it is downloaded again."""

    key: str
    url: str
    title: str
    metadata: Mapping[str, Any]
    notes: Mapping[str, Any] = field(default_factory=dict)  # the connector's own, in the target's hint

    def request(self, *, baseline: bool = False) -> Request:
        hint = {"key": self.key, "title": self.title, "metadata": self.metadata, **self.notes}
        return Request(self.url, FILE, hint, always_read=True, baseline=baseline)  # it may lead to another address


def list_request(
    url: str, *, vital: bool = False, baseline: bool = False, always_read: bool = True, **hint: Any
) -> Request:
    return Request(url, LIST, hint, Need.VITAL if vital else Need.NEEDED, always_read=always_read, baseline=baseline)


def parse_entries(
    job: Job, entries: Sequence[Entry], is_baseline: Callable[[Entry], bool], sample_size: int = SAMPLE_SIZE
) -> ParsedPage:
    """Ask for the entries that are not stored; in a reconciliation, report them and ask for a sample of the rest."""
    targets = job.connection.targets.filter(url__in=[entry.url for entry in entries], document__isnull=False)
    known = {target.url: target for target in targets.only("url", "hint", "sha256", "last_run_id", "connection")}
    stored = {
        entry.url: known[entry.url]
        for entry in entries
        if entry.url in known and known[entry.url].hint == entry.request().hint
    }
    if job.run.is_reconciliation:
        lacking = [entry for entry in entries if entry.url not in stored]
        requests = [entry.request(baseline=is_baseline(entry)) for entry in lacking]
        # The longest unchecked first, so that in time every document is sampled.
        sample = sorted(
            (entry for entry in entries if entry.url in stored), key=lambda entry: stored[entry.url].last_run_id
        )
        parsed = ParsedPage(
            requests=[entry.request() for entry in sample[:sample_size]], findings=_not_stored(job.connection, lacking)
        )
        if requests:
            parsed.writes.append(lambda: ask_next_sync(job.connection, requests))
        return parsed
    # A target has a hash only while its last download is stored and trusted.
    wanted = [entry for entry in entries if not (entry.url in stored and stored[entry.url].sha256)]

    def load() -> None:
        targets.filter(url__in=[entry.url for entry in wanted]).exclude(sha256="").update(**Target.NO_VALIDATORS)
        set_listed(job.connection, [entry.key for entry in entries], listed=True)

    return ParsedPage(requests=[entry.request(baseline=is_baseline(entry)) for entry in wanted], writes=[load])


def parse_whole_list(
    job: Job,
    listed: Sequence[Entry],
    wanted: Sequence[Entry],
    errors: list[str],
    *,
    baseline: bool,
    sample_size: int = SAMPLE_SIZE,
) -> ParsedPage:
    """For a list that always has the same address, and so can be compared with what it last held."""
    before: dict[str, str] = dict(job.target.links or ())
    now = {entry.key: entry.url for entry in listed}
    if errors:  # a row that could not be read must not count as removed
        now = before | now
    left = before.keys() - now.keys()
    # An entry that was already listed, and that only a changed filter now selects, alerts no one.
    parsed = parse_entries(job, wanted, lambda entry: baseline or before.get(entry.key) == entry.url, sample_size)
    parsed.errors = errors
    if not job.run.is_reconciliation:
        parsed.links = [list(pair) for pair in sorted(now.items())]
        parsed.writes.append(lambda: set_listed(job.connection, left, listed=False))
    elif extra := no_longer_listed(job.connection, left):
        parsed.findings += extra
        parsed.writes.append(lambda: ask_next_sync(job.connection, [list_request(job.target.url, **job.target.hint)]))
    return parsed


def no_longer_listed(connection: Connection, keys: Collection[str]) -> list[Finding]:
    documents = Document.objects.filter(source=connection, key__in=keys, listed=True).values_list("url", "title")
    return [Finding(kind=Finding.Kind.EXTRA, subject=url, detail=title) for url, title in documents]


def set_listed(connection: Connection, keys: Collection[str], *, listed: bool) -> None:
    Document.objects.filter(source=connection, key__in=keys, listed=not listed).update(listed=listed)


def unique(entries: Iterable[Entry]) -> list[Entry]:
    return list({entry.key: entry for entry in entries}.values())


def _not_stored(connection: Connection, entries: Sequence[Entry]) -> list[Finding]:
    documents = Document.objects.filter(source=connection, key__in=[entry.key for entry in entries])
    known = set(documents.values_list("key", flat=True))
    restated = _("%(title)s: a fonte lista outra revisão ou outros dados.")
    return [
        Finding(kind=Finding.Kind.DIFFERENT, subject=entry.url, detail=restated % {"title": entry.title})
        if entry.key in known
        else Finding(kind=Finding.Kind.MISSING, subject=entry.url, detail=entry.title)
        for entry in entries
    ]
