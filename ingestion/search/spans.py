"""A document's versions, turned into the intervals during which each passage kept its wording."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ingestion.db.compression import unpack
from ingestion.models import Snapshot, Version
from ingestion.reading.model import Reading, Rules
from ingestion.reading.structure import Passage, passages
from ingestion.reading.structure.passages import without_repeat
from ingestion.versions.snapshots import load_readings, reading_of


class Step(NamedTuple):
    """From `at` on, the document was this version, or was gone."""

    at: datetime
    version: Version | None


@dataclass(slots=True)
class Span:
    """One wording of a passage. `passage` is unknown if no version that was read here shows it."""

    digest: int
    valid_from: datetime
    valid_to: datetime | None = None
    passage: Passage | None = None
    title: str = ""  # the document's, on its first passage
    since_version: int = 0
    returned: bool = False  # a later span has the same wording
    stored_setting: int | None = None  # of its row, if it was indexed earlier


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
    load_readings([steps[-1].version.snapshot for steps in histories if steps and steps[-1].version])


def spans(
    steps: Iterable[Step], rules: Rules, already_open: Iterable[Span] = (), as_of: datetime | None = None
) -> list[Span]:
    """The spans that ended, oldest first, and then those still in force, in the document's order.

    A span has the headings and lead-in of its last version. `as_of` gives only those shown then, as they stood.
    """
    current = {span.digest: span for span in already_open}
    ended: list[Span] = []
    last_ended: dict[int, Span] = {}
    shown_then: dict[int, Span] = {}
    for at, version in steps:
        previous, current = current, {}
        is_wanted = as_of is None or at <= as_of
        if version:
            for digest, passage, title in digested(shown_reading(version.snapshot, rules)):
                if span := previous.pop(digest, None):
                    if is_wanted:
                        span.passage, span.title = passage, title
                else:
                    span = Span(digest, at, None, passage, title, version.number)
                    if digest in last_ended:
                        last_ended[digest].returned = True
                current[digest] = span
        for span in previous.values():
            span.valid_to = at
        ended += previous.values()
        last_ended |= previous
        if as_of and is_wanted:
            shown_then = dict(current)
    return list(shown_then.values()) if as_of else [*ended, *current.values()]


def shown_reading(snapshot: Snapshot, rules: Rules) -> Reading:
    """If reading it again crashes, the stored reading stands: the text has not gone from the source."""
    reading = reading_of(snapshot, rules)
    return Reading.from_bytes(unpack(snapshot.packed_reading)) if reading.reader_crashed else reading


def digested(reading: Reading) -> Iterator[tuple[int, Passage, str]]:
    """Each passage with the hash of its wording and place, and the document's title with the first."""
    title = reading.title
    seen: dict[bytes, int] = {}
    for passage in passages(reading.provisions):
        wording = f"\0{without_repeat(passage.path)}\0{passage.text}"
        digest = hashlib.sha256(wording.encode(errors="replace")).digest()
        # Only the very same text at the same place is told apart by its position.
        repeats = seen[digest] = seen.get(digest, -1) + 1
        if repeats:
            digest = hashlib.sha256(f"{repeats}{wording}".encode(errors="replace")).digest()
        yield int.from_bytes(digest[:8], signed=True), passage, title
        title = ""
