"""Turning what a source shows into versions and changes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial

from django.db.models import Q
from django.dispatch import Signal
from django.utils.translation import gettext as _

from ingestion.db.rows import insert_rows, update_rows
from ingestion.diff import Difference, compare
from ingestion.models import Change, Document, Snapshot, Source, ToldDifference, Version
from ingestion.reading.model import Reading, Rules
from ingestion.versions.clock_repair import database_time, rewind
from ingestion.versions.rejected_wording import mark_rejected_wording
from ingestion.versions.snapshots import fingerprint_of, reading_of, save_snapshots

changes_recorded = Signal()  # sent with `changes`, in the transaction that stores them, applied or not
changes_applied = Signal()  # sent with `changes`, in the transaction that puts them in force


@dataclass
class Sighting:
    """What a source showed for one document. No snapshot means that the document is gone."""

    document_id: int
    url: str
    at: datetime
    snapshot: Snapshot | None = None
    reading: Reading | None = None
    baseline: bool = False  # part of the source's first capture
    quiet: bool = False  # a first capture too, although the document has a stored text
    hold: bool = False  # a change waits for a curator
    doubt: str = ""  # why it waits, when the reason is not the source's policy
    comparer: "Comparer | None" = None  # may hold differences worked out before the transaction

    # Set by `record`:
    change: Change | None = None
    outdated: bool = False  # a later sighting had already been recorded


@dataclass
class History:
    document: Document
    latest: Version | None = None
    unapplied: Change | None = None  # pending or rejected, and still shown by the source

    @property
    def current_version(self) -> Version | None:
        return self.latest if self.latest and self.latest.in_force else None

    @property
    def accepted(self) -> Snapshot | None:
        return self.current_version.snapshot if self.current_version else None

    @property
    def shown(self) -> Snapshot | None:
        return self.unapplied.snapshot if self.unapplied else self.accepted

    @property
    def told(self) -> Change | None:
        """The unapplied change that people last heard of. Nobody is told of a doubtful page as a change."""
        return self.unapplied.supersedes if self.unapplied and self.unapplied.doubt else self.unapplied


def histories(document_ids: Collection[int], *, lock: bool = False) -> dict[int, History]:
    documents = Document.objects.filter(pk__in=document_ids).order_by("id")
    found = {
        document.pk: History(document) for document in (documents.select_for_update(no_key=True) if lock else documents)
    }
    seen = [pk for pk, history in found.items() if history.document.verified_at]
    versions = Version.objects.filter(document__in=seen).select_related("snapshot").defer("snapshot__packed_reading")
    for version in versions.order_by("document_id", "-number").distinct("document_id"):
        found[version.document_id].latest = version
    unapplied = Change.objects.filter(document__in=seen, shown_until=None).exclude(status=Change.Status.APPLIED)
    for change in unapplied.select_related("snapshot").defer("provisions", "links", "snapshot__packed_reading"):
        found[change.document_id].unapplied = change
    return found


def history_of_key(source: Source, key: str) -> History | None:
    document_id = Document.objects.filter(source_id=source.pk, key=key).values_list("pk", flat=True).first()
    return histories([document_id])[document_id] if document_id else None


def document_ids(source: Source, urls_by_key: Mapping[str, str]) -> dict[str, int]:
    """The source's documents with these keys, created where missing."""
    ids = document_ids_across({(source.pk, key): url for key, url in urls_by_key.items()})
    return {key: pk for (_source_id, key), pk in ids.items()}


def document_ids_across(urls: Mapping[tuple[int, str], str]) -> dict[tuple[int, str], int]:
    wanted = [Document(source_id=source_id, key=key, url=urls[source_id, key]) for source_id, key in sorted(urls)]
    # Updating nothing that matters is what makes Postgres return the id of a document that exists.
    Document.objects.bulk_create(wanted, update_conflicts=True, unique_fields=["source", "key"], update_fields=["key"])
    return {(document.source_id, document.key): document.pk for document in wanted}


class Comparer:
    """Compares one reading with stored snapshots, each at most once."""

    def __init__(self, reading: Reading | None, rules: Rules) -> None:
        self.reading, self.rules = reading, rules
        self.stored_reading = cache(partial(reading_of, rules=rules))
        self._differences: dict[Snapshot | None, Difference] = {}

    def difference_from(self, known: Snapshot | None) -> Difference:
        if known not in self._differences:
            self._differences[known] = compare(self.stored_reading(known) if known else None, self.reading)
        return self._differences[known]

    def describe(self, known: Snapshot | None, *, is_restored: bool) -> Difference:
        """The difference as it is stored and shown."""
        difference = self.difference_from(known)
        is_same = is_restored and not difference.changed
        return difference._replace(summary=_("Documento de volta, com o mesmo texto")) if is_same else difference

    def is_same_as(self, known: Snapshot | None) -> bool:
        if known is None or self.reading is None:
            return known is None and self.reading is None
        return fingerprint_of(known, self.rules) == self.reading.fingerprint or not self.difference_from(known).changed


def shows_the_same(known: Snapshot | None, reading: Reading | None, rules: Rules) -> bool:
    return Comparer(reading, rules).is_same_as(known)


def record(source: Source, sightings: Sequence[Sighting]) -> None:
    record_across({source.pk: source.rules}, sightings)


def record_across(rules_by_source: Mapping[int, Rules], sightings: Sequence[Sighting]) -> None:
    """Store what the sightings change, in the caller's transaction, and note the result on each."""
    for batch in _one_per_document(sightings):
        known = _locked_histories(batch)
        writes = Writes()
        for sighting in batch:
            history = known[sighting.document_id]
            _consider(sighting, history, rules_by_source[history.document.source_id], writes)
        writes.save()


def _locked_histories(sightings: Sequence[Sighting]) -> dict[int, History]:
    """Lock the histories. Times left in the future by a fast clock are reset, or every sighting would seem outdated."""
    known = histories([sighting.document_id for sighting in sightings], lock=True)
    for sighting in sightings:
        document = known[sighting.document_id].document
        if document.verified_at and document.verified_at > sighting.at and document.verified_at > database_time():
            rewind([document], sighting.at)
            known |= histories([document.pk])
    return known


@dataclass
class Writes:
    """Rows to save together, so that a batch of documents costs a handful of statements."""

    snapshots: list[Snapshot] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    old_versions: list[Version] = field(default_factory=list)
    new_versions: list[Version] = field(default_factory=list)
    old_changes: list[Change] = field(default_factory=list)
    reopened: list[Change] = field(default_factory=list)
    new_changes: list[Change] = field(default_factory=list)
    told: list[ToldDifference] = field(default_factory=list)
    applied: list[Change] = field(default_factory=list)

    def apply(self, change: Change, history: History) -> None:
        """Put a change in force as of when the source was first seen to show it."""
        document = history.document
        change.status = Change.Status.APPLIED
        if previous := history.current_version:
            previous.in_force, previous.valid_to = False, change.detected_at
            self.old_versions.append(previous)
        if change.snapshot:
            number = history.latest.number + 1 if history.latest else 1
            change.new_version = Version(
                document=document, number=number, snapshot=change.snapshot, valid_from=change.detected_at
            )
            self.new_versions.append(change.new_version)
            document.title, document.url = change.snapshot.title, change.url
        document.indexed = False
        self.applied.append(change)

    def save(self) -> None:
        save_snapshots(self.snapshots)
        update_rows(self.old_versions, ["in_force", "valid_to", "left_after"])
        insert_rows(self.new_versions)
        update_rows(self.old_changes, ["status", "shown_until"])
        update_rows(self.reopened, ["status", "shown_until"])
        mark_rejected_wording([change for change in self.new_changes if not (change.baseline or change.withdrawal)])
        insert_rows(self.new_changes)
        insert_rows(self.told)
        update_rows(self.documents, ["title", "url", "verified_at", "indexed"])
        if self.new_changes:
            changes_recorded.send(Change, changes=self.new_changes)
        if self.applied:
            changes_applied.send(Change, changes=self.applied)


def _consider(sighting: Sighting, history: History, rules: Rules, writes: Writes) -> None:
    document = history.document
    previously_seen_at = document.verified_at
    if previously_seen_at and sighting.at < previously_seen_at:
        sighting.outdated = True
        return
    document.verified_at = sighting.at
    writes.documents.append(document)
    comparer = sighting.comparer or Comparer(sighting.reading, rules)
    if comparer.is_same_as(history.shown):
        return
    told = history.told
    if history.unapplied:
        _end_showing(history.unapplied, sighting.at, writes)
        if comparer.is_same_as(history.accepted):
            _note_left(history, None, writes)
            if told and not comparer.is_same_as(told.snapshot):
                _add_withdrawal(sighting, history, told, previously_seen_at, comparer, writes)
            return
        if told and comparer.is_same_as(told.snapshot) and (sighting.hold or told.status == Change.Status.REJECTED):
            _resume_showing(told, writes)
            return
    else:
        _note_left(history, previously_seen_at, writes)
    change = _add_change(sighting, history, previously_seen_at, comparer, writes)
    if change.baseline or not sighting.hold:
        writes.apply(change, history)


def _end_showing(change: Change, at: datetime, writes: Writes) -> None:
    change.shown_until = at
    if change.status == Change.Status.PENDING:
        change.status = Change.Status.SUPERSEDED
    writes.old_changes.append(change)


def _resume_showing(change: Change, writes: Writes) -> None:
    """Reopen a change that the source shows again after a suspected block page. No one is alerted again."""
    change.shown_until = None
    if change.status == Change.Status.SUPERSEDED:
        change.status = Change.Status.PENDING
    writes.reopened.append(change)


def _note_left(history: History, last_seen_at: datetime | None, writes: Writes) -> None:
    if version := history.current_version:
        version.left_after = last_seen_at
        writes.old_versions.append(version)


def _add_change(
    sighting: Sighting, history: History, previously_seen_at: datetime | None, comparer: Comparer, writes: Writes
) -> Change:
    change = _add(sighting, history, writes)
    change.status, change.doubt = Change.Status.PENDING, sighting.doubt
    change.kind = _kind(sighting, was_shown=bool(history.current_version), was_known=bool(history.latest))
    change.baseline = (sighting.quiet or (sighting.baseline and previously_seen_at is None)) and not sighting.doubt
    # The difference is from the accepted text, so its interval starts when that text was last seen.
    change.previously_seen_at = history.unapplied.previously_seen_at if history.unapplied else previously_seen_at
    if change.baseline:
        change.summary = _("Captura inicial")
        return change
    _describe(change, history.latest.snapshot if history.latest else None, comparer)
    if told := change.supersedes:
        writes.told.append(ToldDifference(change=change))
        _describe_since(told, writes.told[-1], sighting, history, previously_seen_at, comparer)
    elif change.kind == Change.Kind.RESTORED and (unapplied := _unapplied_before_removal(history)):
        writes.told.append(
            ToldDifference(change=change, kind=change.kind, previously_seen_at=change.previously_seen_at)
        )
        _describe(writes.told[-1], unapplied.snapshot, comparer)
    return change


def _add_withdrawal(
    sighting: Sighting,
    history: History,
    told: Change,
    previously_seen_at: datetime | None,
    comparer: Comparer,
    writes: Writes,
) -> None:
    change = _add(sighting, history, writes)
    change.status, change.withdrawal, change.shown_until = Change.Status.SUPERSEDED, True, sighting.at
    _describe_since(told, change, sighting, history, previously_seen_at, comparer)
    change.summary = _("A fonte voltou atrás: %(summary)s") % {"summary": change.summary}


def _add(sighting: Sighting, history: History, writes: Writes) -> Change:
    sighting.change = change = Change(
        document=history.document,
        url=sighting.url,
        detected_at=sighting.at,
        old_version=history.latest,
        snapshot=sighting.snapshot,
        supersedes=history.told,
    )
    if sighting.snapshot:
        writes.snapshots.append(sighting.snapshot)
        history.document.title = history.document.title or sighting.snapshot.title
    writes.new_changes.append(change)
    return change


def _describe_since(
    told: Change,
    row: Change | ToldDifference,
    sighting: Sighting,
    history: History,
    previously_seen_at: datetime | None,
    comparer: Comparer,
) -> None:
    row.kind = _kind(sighting, was_shown=told.snapshot is not None, was_known=True)
    # The last check saw a doubtful page if there was one. The told text is then only sure at its own detection.
    row.previously_seen_at = previously_seen_at if told == history.unapplied else told.detected_at
    before = told if told.snapshot else _unapplied_before_removal(history) or history.latest
    _describe(row, before.snapshot if before else None, comparer)


def _unapplied_before_removal(history: History) -> Change | None:
    """The last text that people heard of, unless it is the latest version's."""
    texts = Change.objects.filter(Q(doubt="") | Q(status=Change.Status.APPLIED), document=history.document)
    last = texts.exclude(snapshot=None).defer("provisions", "links").first()
    return last if last and last.status != Change.Status.APPLIED and not last.withdrawal else None


def _describe(row: Change | ToldDifference, before: Snapshot | None, comparer: Comparer) -> None:
    described = comparer.describe(before, is_restored=row.kind == Change.Kind.RESTORED).as_json()
    row.summary, row.provisions, row.links = described["summary"], described["provisions"], described["links"]


def _kind(sighting: Sighting, *, was_shown: bool, was_known: bool) -> Change.Kind:
    if sighting.snapshot is None:
        return Change.Kind.REMOVED
    if was_shown:
        return Change.Kind.MODIFIED
    return Change.Kind.RESTORED if was_known else Change.Kind.NEW


def _one_per_document(sightings: Sequence[Sighting]) -> Iterable[list[Sighting]]:
    """Split into rounds, oldest first, because two addresses can lead to one document."""
    waiting = sorted(sightings, key=lambda sighting: sighting.at)
    while waiting:
        batch: dict[int, Sighting] = {}
        waiting = [sighting for sighting in waiting if batch.setdefault(sighting.document_id, sighting) is not sighting]
        yield list(batch.values())
