"""One source's records of one kind, kept as documents."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from django.db.models import QuerySet

from ingestion.db.rows import update_rows
from ingestion.legislative import models, records, wording
from ingestion.legislative.keys import Key
from ingestion.legislative.projection import InForce, project, take_turn
from ingestion.legislative.records import Record
from ingestion.models import Change, Document, Original, Snapshot, Source, ToldDifference, Version
from ingestion.reading import Reading, read
from ingestion.versions import recording
from ingestion.versions.recording import History, Sighting
from ingestion.versions.snapshots import new_original, new_snapshot

CONTENT_TYPE = "application/json"
HISTORIES_PER_QUERY = 2000
Name = TypeVar("Name")


@dataclass(frozen=True)
class Capture:
    """A record as the source showed it, ready to be stored or compared."""

    record: Record
    snapshot: Snapshot
    reading: Reading


@dataclass(frozen=True)
class RecordStore:
    source: Source
    house: str
    kind: str

    def key(self, source_id: str = "") -> Key:
        return Key(self.house, self.kind, source_id)

    def documents(self, source_ids: Iterable[str] | None = None) -> QuerySet[Document]:
        documents = Document.objects.filter(source=self.source.pk)
        if source_ids is None:
            return documents.filter(key__startswith=str(self.key()))
        return documents.filter(key__in=[str(self.key(source_id)) for source_id in source_ids])

    def shown(self, source_ids: Iterable[str]) -> dict[str, History]:
        """The records that the source was last seen to show, whether or not a curator has let them in."""
        wanted = list(source_ids)
        ids = list(self.documents(wanted).values_list("pk", flat=True)) if wanted else []
        found = recording.histories(ids).values() if ids else ()
        return {Key.parse(history.document.key).source_id: history for history in found if history.shown}

    def records(self, source_ids: Iterable[str]) -> dict[str, Record]:
        return self._opened({source_id: history.shown for source_id, history in self.shown(source_ids).items()})

    def shows(self, history: History, capture: Capture) -> bool:
        return recording.shows_the_same(history.shown, capture.reading, self.source.rules)

    def days(self, *, among: Collection[str] = (), but: Collection[str] = ()) -> dict[str, str]:
        """The day, if any, of every record shown but these; with `among`, of those that were ever dated then."""
        documents = self.documents()
        if among:
            documents = documents.filter(changes__snapshot__metadata__day__in=among)
        wanted = list({Key.parse(key).source_id for key in documents.values_list("key", flat=True)}.difference(but))
        return {
            source_id: history.shown.metadata.get("day", "")
            for start in range(0, len(wanted), HISTORIES_PER_QUERY)
            for source_id, history in self.shown(wanted[start : start + HISTORIES_PER_QUERY]).items()
            if history.shown
        }

    def capture(self, found: Sequence[Record], url: str, at: datetime, incomplete: Collection[str]) -> list[Capture]:
        """Writes nothing. Houses now and then leave out all the steps or ballots; the earlier ones then stand."""
        has_parts = self.kind in ("matter", "vote")
        wanting = [r.source_id for r in found if r.source_id in incomplete or (has_parts and not records.parts_of(r))]
        earlier = self.records(wanting) if wanting else {}
        unique = {record.source_id: record for record in found}
        unique |= {source_id: records.completed(unique[source_id], record) for source_id, record in earlier.items()}
        return [self._captured(records.tidied(record), url, at) for record in unique.values()]

    def keep(self, captures: Sequence[Capture], *, hold: bool, baseline: Collection[str] = ()) -> list[Change]:
        if not captures:
            return []
        take_turn(self.house)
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

    def miss(self, source_ids: Collection[str], at: datetime, *, hold: bool) -> list[Change]:
        """A record is removed only the second time running that the source does not have it."""
        if not source_ids:
            return []
        take_turn(self.house)
        again = self.documents(source_ids).filter(listed=False).values_list("pk", "url")
        changes = self._record([Sighting(document_id, url, at, hold=hold) for document_id, url in again], {})
        self.mark(source_ids, listed=False)
        return changes

    def mark(self, source_ids: Iterable[str], *, listed: bool) -> None:
        self.documents(source_ids).filter(listed=not listed).update(listed=listed)

    def _captured(self, record: Record, url: str, at: datetime) -> Capture:
        data, rules = records.to_bytes(record), self.source.rules
        reading = read(data, url, content_type=CONTENT_TYPE, rules=rules)
        reading.title = wording.title_of(record)
        snapshot = new_snapshot(new_original(data), reading, rules, url=url, captured_at=at, content_type=CONTENT_TYPE)
        snapshot.metadata = {"day": day} if (day := records.day_of(record)) else {}
        return Capture(record, snapshot, reading)

    def _record(self, sightings: Sequence[Sighting], shown: Mapping[int, Record]) -> list[Change]:
        recording.record(self.source, sightings)
        rows = {row: (old, sighting.document_id) for sighting in sightings for row, old in sighting.described}
        before = self._opened({row: old for row, (old, _document_id) in rows.items()})
        for row, (_old, document_id) in rows.items():
            old, new = before.get(row), shown.get(document_id)
            described = wording.difference(old, new).as_json()
            row.summary = self._matter_voted(new or old) + described["summary"]
            if isinstance(row, Change) and row.withdrawal:
                row.summary = recording.withdrawal_summary(row.summary)
            row.provisions, row.links = described["provisions"], []
        for model in (Change, ToldDifference):
            update_rows([row for row in rows if isinstance(row, model)], ["summary", "provisions", "links"])
        return [sighting.change for sighting in sightings if sighting.change]

    def _matter_voted(self, record: Record | None) -> str:
        """Half the votes do not name their bill, and whoever follows the bill wants them too."""
        if not isinstance(record, records.Vote):
            return ""
        matter = models.Matter.objects.filter(source=self.house, source_id=record.matter_source_id)
        designation = matter.values_list("designation", flat=True).first()
        return f"{designation} · " if designation and designation not in record.subject else ""

    def _mend_tables(self, unchanged: Mapping[int, Capture]) -> None:
        """The tables may hold what another connection saw earlier."""
        in_force = Version.objects.filter(document__in=list(unchanged), in_force=True)
        project(
            InForce(self.key(capture.record.source_id), capture.record, digest, pk, capture.snapshot.captured_at)
            for pk, digest in in_force.values_list("document", "snapshot__original")
            if (capture := unchanged[pk]).snapshot.original.pk == digest
        )

    def _opened(self, snapshots: Mapping[Name, Snapshot | None]) -> dict[Name, Record]:
        digests = {name: snapshot.original_id for name, snapshot in snapshots.items() if snapshot}
        originals = Original.objects.in_bulk(digests.values())
        return {name: records.from_bytes(self.kind, originals[digest].data) for name, digest in digests.items()}
