"""A document's versions, turned into the intervals during which each passage kept its wording."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ingestion.models import Snapshot, Version
from ingestion.reading.model import Reading, Rules
from ingestion.reading.structure import Passage, passages
from ingestion.versions.snapshots import reading_of


class Step(NamedTuple):
    """From `at` on, the document was this version, or was gone."""

    at: datetime
    version: Version | None


@dataclass(slots=True)
class Span:
    """One wording of a passage. `passage` is unknown for a span that was indexed earlier."""

    digest: int
    valid_from: datetime
    valid_to: datetime | None = None
    passage: Passage | None = None
    title: str = ""  # the document's, on its first passage
    since_version: int = 0


def steps_of(document_ids: Collection[int]) -> defaultdict[int, list[Step]]:
    versions = Version.objects.filter(document__in=document_ids).select_related("snapshot")
    versions = versions.defer("snapshot__headers", "snapshot__metadata", "snapshot__packed_reading")
    found: defaultdict[int, list[Step]] = defaultdict(list)
    for version in versions.order_by("document_id", "number"):
        steps = found[version.document_id]
        if steps and steps[-1] == Step(version.valid_from, None):
            steps.pop()
        steps.append(Step(version.valid_from, version))
        if version.valid_to:
            steps.append(Step(version.valid_to, None))
    return found


def load_latest_readings(histories: Iterable[list[Step]]) -> None:
    """In one query, rather than one a document. Earlier readings, which may be many, load as they are needed."""
    snapshots = [steps[-1].version.snapshot for steps in histories if steps and steps[-1].version]
    packed = dict(Snapshot.objects.filter(pk__in=[each.pk for each in snapshots]).values_list("pk", "packed_reading"))
    for snapshot in snapshots:
        snapshot.packed_reading = packed[snapshot.pk]


def spans(steps: Iterable[Step], rules: Rules, already_open: Iterable[Span] = ()) -> Iterator[Span]:
    """Yield each span as it ends, and then those still in force, in the document's order."""
    current = {span.digest: span for span in already_open}
    for at, version in steps:
        previous, current = current, {}
        if version:
            for digest, passage, title in digested(reading_of(version.snapshot, rules)):
                kept = previous.pop(digest, None)
                current[digest] = kept or Span(digest, at, None, passage, title, version.number)
        for span in previous.values():
            span.valid_to = at
            yield span
    yield from current.values()


def digested(reading: Reading) -> Iterator[tuple[int, Passage, str]]:
    title = reading.title
    for passage in passages(reading.provisions):
        digest = hashlib.sha256(f"{title}\0{passage.path}\0{passage.text}".encode(errors="replace")).digest()
        yield int.from_bytes(digest[:8], signed=True), passage, title
        title = ""
