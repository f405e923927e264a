"""One source's records of one kind, kept as documents."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from ingestion.diff import Difference
from ingestion.legislative import models, records, wording
from ingestion.legislative.keys import Key
from ingestion.legislative.projection import CurrentRecord, lock_house, project
from ingestion.legislative.records import Record
from ingestion.models import Change, Document, Original, Snapshot, Source, Version
from ingestion.reading import Reading, read
from ingestion.versions import recording
from ingestion.versions.recording import Comparer, History, Sighting
from ingestion.versions.snapshots import new_original, new_snapshot

CONTENT_TYPE = "application/json"
HISTORIES_PER_QUERY = 2000


@dataclass(frozen=True)
class Capture:
    record: Record
    snapshot: Snapshot
    reading: Reading


@dataclass(frozen=True)
class RecordStore:
    source: Source
    house: str
    kind: str

    def key(self, record_id: str = "") -> Key:
        return Key(self.house, self.kind, record_id)

    def documents(self, record_ids: Iterable[str] | None = None) -> QuerySet[Document]:
        documents = Document.objects.filter(source=self.source.pk)
        if record_ids is None:
            return documents.filter(key__startswith=str(self.key()))
        return documents.filter(key__in=[str(self.key(record_id)) for record_id in record_ids])

    def shown(self, record_ids: Iterable[str]) -> dict[str, History]:
        """The records that the source was last seen to show, whether or not a curator has let them in."""
        wanted = list(record_ids)
        ids = list(self.documents(wanted).values_list("pk", flat=True)) if wanted else []
        found = recording.histories(ids).values() if ids else ()
        return {Key.parse(history.document.key).record_id: history for history in found if history.shown}

    def records(self, record_ids: Iterable[str]) -> dict[str, Record]:
        digests = {name: each.shown.original_id for name, each in self.shown(record_ids).items() if each.shown}
        originals = Original.objects.in_bulk(digests.values())
        return {name: records.from_bytes(self.kind, originals[digest].data) for name, digest in digests.items()}

    def shows(self, history: History, capture: Capture) -> bool:
        return recording.shows_the_same(history.shown, capture.reading, self.source.rules)

    def days(self, *, among: Collection[str] = (), but: Collection[str] = ()) -> dict[str, str]:
        """Each record's date by its id, except those in `but`. `among` keeps only records that ever had those dates."""
        documents = self.documents()
        if among:
            documents = documents.filter(changes__snapshot__metadata__day__in=among)
        wanted = list({Key.parse(key).record_id for key in documents.values_list("key", flat=True)}.difference(but))
        return {
            record_id: history.shown.metadata.get("day", "")
            for start in range(0, len(wanted), HISTORIES_PER_QUERY)
            for record_id, history in self.shown(wanted[start : start + HISTORIES_PER_QUERY]).items()
            if history.shown
        }

    def capture(self, found: Sequence[Record], url: str, at: datetime, incomplete: Collection[str]) -> list[Capture]:
        """Prepare records for storing. When a house leaves out all the steps or ballots, the stored ones are kept."""
        has_parts = self.kind in ("matter", "vote")
        wanting = [r.source_id for r in found if r.source_id in incomplete or (has_parts and not records.parts_of(r))]
        earlier = self.records(wanting) if wanting else {}
        unique = {record.source_id: record for record in found}
        unique |= {record_id: records.completed(unique[record_id], record) for record_id, record in earlier.items()}
        return [self._captured(records.tidied(record), url, at) for record in unique.values()]

    def keep(self, captures: Sequence[Capture], *, hold: bool, baseline: Collection[str] = ()) -> list[Change]:
        if not captures:
            return []
        lock_house(self.house)
        keys = [str(self.key(capture.record.source_id)) for capture in captures]
        urls = {key: capture.snapshot.url for key, capture in zip(keys, captures, strict=True)}
        ids = recording.document_ids(self.source, urls)
        seen = {ids[key]: capture for key, capture in zip(keys, captures, strict=True)}
        sightings = [
            Sighting(
                document_id,
                capture.snapshot.url,
                capture.snapshot.captured_at,
                capture.snapshot,
                capture.reading,
                baseline=capture.record.source_id in baseline,
                hold=hold,
            )
            for document_id, capture in seen.items()
        ]
        Document.objects.filter(pk__in=seen, listed=False).update(listed=True)
        changes = self._record(sightings, {document_id: capture.record for document_id, capture in seen.items()})
        if unchanged := {s.document_id: seen[s.document_id] for s in sightings if not s.change}:
            self._mend_tables(unchanged)
        return changes

    def miss(self, record_ids: Collection[str], at: datetime, *, hold: bool) -> list[Change]:
        """Note that the source lacks these records. A record is removed at the second miss in a row."""
        if not record_ids:
            return []
        lock_house(self.house)
        again = self.documents(record_ids).filter(listed=False).values_list("pk", "url")
        changes = self._record([Sighting(document_id, url, at, hold=hold) for document_id, url in again], {})
        self.mark(record_ids, listed=False)
        return changes

    def mark(self, record_ids: Iterable[str], *, listed: bool) -> None:
        self.documents(record_ids).filter(listed=not listed).update(listed=listed)

    def _captured(self, record: Record, url: str, at: datetime) -> Capture:
        data, rules = records.to_bytes(record), self.source.rules
        reading = read(data, url, content_type=CONTENT_TYPE, rules=rules)
        reading.title = wording.title_of(record)
        snapshot = new_snapshot(new_original(data), reading, rules, url=url, captured_at=at, content_type=CONTENT_TYPE)
        snapshot.metadata = {"day": day} if (day := records.day_of(record)) else {}
        return Capture(record, snapshot, reading)

    def _record(self, sightings: Sequence[Sighting], shown: Mapping[int, Record]) -> list[Change]:
        for sighting in sightings:
            sighting.comparer = _RecordComparer(self, sighting.reading, shown.get(sighting.document_id))
        recording.record(self.source, sightings)
        return [sighting.change for sighting in sightings if sighting.change]

    def _mend_tables(self, unchanged: Mapping[int, Capture]) -> None:
        """Rewrite the typed rows of unchanged records, which may hold what another connection saw earlier."""
        in_force = Version.objects.filter(document__in=list(unchanged), in_force=True)
        project(
            CurrentRecord(self.key(capture.record.source_id), capture.record, digest, pk, capture.snapshot.captured_at)
            for pk, digest in in_force.values_list("document", "snapshot__original")
            if (capture := unchanged[pk]).snapshot.original.pk == digest
        )


class _RecordComparer(Comparer):
    """Describes a change by the record's fields, rather than by the lines of its JSON."""

    def __init__(self, store: RecordStore, reading: Reading | None, record: Record | None) -> None:
        super().__init__(reading, store.source.rules)
        self._store, self._record = store, record

    def describe(self, known: Snapshot | None, *, is_restored: bool) -> Difference:
        old = records.from_bytes(self._store.kind, known.original.data) if known else None
        difference = wording.difference(old, self._record)
        return difference._replace(summary=self._bill_prefix(self._record or old) + difference.summary)

    def _bill_prefix(self, record: Record | None) -> str:
        """The bill's name, to open a vote's summary. Half the votes lack it, and the bill's followers need it."""
        if not isinstance(record, records.Vote):
            return ""
        matter = models.Matter.objects.filter(source=self._store.house, source_id=record.matter_source_id)
        designation = matter.values_list("designation", flat=True).first()
        return f"{designation} · " if designation and designation not in record.subject else ""
