"""What a way of collecting must provide. The engine does the rest: pacing, retries, versions, policy and alerts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ingestion.diff.model import LinkChange
from ingestion.models import Change, Snapshot
from ingestion.reading.model import Reading
from ingestion.versions.snapshots import new_snapshot
from monitor.models import Connection, Finding, Job, Need, Problem, Run, Target, Wait

TOLERATED = "tolerated"  # in a run's state: the targets whose failed checks do not make the run partial
UNTRIED = "untried"  # in a run's state: the failing targets that the page limit left untried


@dataclass(frozen=True, slots=True)
class Request:
    """One URL to fetch. A run fetches each URL once, however often it is asked for."""

    url: str  # normalised
    role: str = ""  # saved on the target, like the hint, for `read` to see
    hint: Mapping[str, Any] = field(default_factory=dict)
    need: Need = Need.NEEDED
    always_read: bool = False  # hand it to `read` even when its bytes are the same as last time
    baseline: bool = False  # its document is part of the first capture; kept from the URL's first request


@dataclass(frozen=True)
class Predecessor:
    """The address whose document a new one takes over."""

    target: Target
    varies: str = ""  # see `Target.varies`
    still_shows: Snapshot | None = None  # set if the source goes on listing it, as an older revision


@dataclass(frozen=True)
class RotatedLinks:
    """The links of a page that only have a new token."""

    addresses: Mapping[str, str]  # the new one of each old one
    is_provisional: bool = False  # some lead to what was not read yet, so the page must be compared again


@dataclass(frozen=True)
class ParsedDocument:
    """The document that a page is. Its original is the job's body."""

    key: str
    reading: Reading  # from `ingestion.reading.read`, under the source's rules
    metadata: Mapping[str, Any] = field(default_factory=dict)
    vouched: bool = False  # the collector has recognised it, so it is never taken for a block page
    quiet: bool = False  # a first capture, even if the document has a text that DATTA got by another way
    key_is_a_guess: bool = False  # so another address with the same key may be another document
    predecessor: Predecessor | None = None
    replaces_a_page: bool = False  # a file came in place of a "coming soon" page, which is news even in a first capture
    # Picks out the changed links that only have a new token. None means that the rest of the run must end first.
    rotated_links: Callable[[Sequence[LinkChange]], RotatedLinks | None] | None = None

    def snapshot_of(self, job: Job) -> Snapshot:
        snapshot = new_snapshot(
            job.as_original(),
            self.reading,
            job.connection.rules,
            url=job.final_url,
            captured_at=job.checked_at,
            content_type=job.content_type,
            headers=job.headers or (),
        )
        snapshot.metadata = dict(self.metadata)
        return snapshot


@dataclass
class ParsedPage:
    """What a collector found in one fetched page."""

    document: ParsedDocument | None = None
    links: list[Any] | None = None  # replaces the target's `links`, unless None
    parts: list[Any] | None = None  # saved on the target whenever `links` is
    packed_reading: bytes | None = None  # saved on the target whenever `links` is
    masked_sha256: str = ""  # the reading's, if the collector takes nothing else from the bytes
    waits_for: Wait = Wait.NOTHING  # store only the links now, and read the page again after this
    requests: list[Request] = field(default_factory=list)  # fetched in this same run
    findings: list[Finding] = field(default_factory=list)  # unsaved; for a reconciliation
    errors: list[str] = field(default_factory=list)  # bad records: the check fails, and the rest is stored
    # These two run in the transaction that ends the job.
    record_changes: Callable[[], Sequence[Change]] = tuple
    writes: list[Callable[[], object]] = field(default_factory=list)  # for whatever records no change

    def save(self) -> Sequence[Change]:
        changes = self.record_changes()
        for write in self.writes:
            write()
        return changes


class CollectorError(Exception):
    """An expected failure, such as an answer of an unknown shape. The message is for a curator."""

    def __init__(self, message: str, problem: Problem = Problem.STRUCTURE) -> None:
        super().__init__(message)
        self.problem = problem


class Collector(Protocol):
    headers: Mapping[str, str]  # sent with each request
    obeys_robots: bool
    start_delay: int  # seconds after the scheduled time, for services that ask to be spared the round hour

    def validate(self, connection: Connection) -> None:
        """Raise ValidationError if the connection's options will not do; may fill in their defaults."""

    def plan(self, run: Run) -> Sequence[Request]:
        """Return the next wave of a sync or reconciliation; none ends it.

        Called in a transaction, with no network, at the start and whenever all earlier requests have their checks
        (unless a vital one failed). This is the place to move the connection's cursor, which the collector saves.
        What it sets on `run` (`state`, `note`, `pages_skipped`, `list_emptied`, and `error`, which makes the
        run partial, with its `problem`) is saved for it. In `state`, TOLERATED and UNTRIED correct the count of
        failures. Raising CollectorError fails the run.
        """

    def cancelled(self, run: Run) -> None:
        """Called in place of `plan` once a run is cancelled, to keep whatever the next one must know."""

    def read(self, job: Job) -> ParsedPage:
        """Parse the job's `body`, writing nothing. Raising CollectorError fails this URL alone."""
