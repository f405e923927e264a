"""Snapshots and their readings, which are read again from the original whenever the reader or a rule changes."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import accumulate

from django.db.models.functions import Length
from zstandard import ZstdError

from ingestion.db.compression import pack, unpack
from ingestion.db.rows import insert_rows
from ingestion.models import Change, Original, Snapshot, Version
from ingestion.reading import read, reader_signature
from ingestion.reading.model import Reading, Rules, SelectorMissedError
from ingestion.reading.structure import revocation_of

BATCH_BYTES = 16 * 1024 * 1024


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def new_original(data: bytes) -> Original:
    return Original(sha256=digest(data), size=len(data), packed=pack(data))


def is_intact(original: Original) -> bool:
    try:
        return digest(original.data) == original.sha256
    except ZstdError:
        return False


def damaged_originals(document_ids: Collection[int]) -> defaultdict[int, list[str]]:
    """By document, the hashes of its originals whose bytes no longer match."""
    fields = ("document_id", "snapshot__original_id", "snapshot__original__size")
    of_changes = Change.with_minor.filter(document__in=document_ids, snapshot__isnull=False).order_by()
    of_versions = Version.objects.filter(document__in=document_ids).order_by()
    kept = sorted(of_changes.values_list(*fields).union(of_versions.values_list(*fields)))
    sizes = {sha256: size for _document_id, sha256, size in kept}
    broken = {original.pk for original in load_originals(sizes, BATCH_BYTES) if not is_intact(original)}
    damaged = defaultdict(list)
    for document_id, sha256, _size in kept:
        if sha256 in broken:
            damaged[document_id].append(sha256)
    return damaged


def load_originals(sizes: Mapping[str, int], batch_bytes: int) -> Iterator[Original]:
    """The originals with these hashes, a few megabytes at a time."""
    batches = defaultdict(list)
    for sha256, bytes_so_far in zip(sizes, accumulate(sizes.values()), strict=True):
        batches[bytes_so_far // batch_bytes].append(sha256)
    for batch in batches.values():
        yield from Original.objects.filter(pk__in=batch).order_by("pk")


def new_snapshot(
    original: Original,
    reading: Reading,
    rules: Rules,
    *,
    url: str,
    captured_at: datetime,
    content_type: str = "",
    headers: Iterable[tuple[str, str]] = (),
) -> Snapshot:
    """An unsaved snapshot: its bytes are kept only if they turn out to make a change."""
    snapshot = Snapshot(
        original=original, url=url, captured_at=captured_at, content_type=content_type, headers=list(headers)
    )
    _remember(snapshot, reading, rules)
    return snapshot


def save_snapshots(snapshots: list[Snapshot]) -> None:
    originals = {snapshot.original.sha256: snapshot.original for snapshot in snapshots}
    # Sorted, so that two workers holding the same bytes cannot deadlock.
    insert_rows([originals[sha256] for sha256 in sorted(originals)], skip_existing=True)
    insert_rows(snapshots)


def reading_of(snapshot: Snapshot, rules: Rules) -> Reading:
    if is_current(snapshot, rules):
        return Reading.from_bytes(unpack(snapshot.packed_reading))
    reading = read_again(snapshot, rules)
    if not reading.reader_crashed:
        _remember(snapshot, reading, rules)
        snapshot.save(update_fields=Snapshot.READING_FIELDS)
    return reading


def load_readings(snapshots: Collection[Snapshot], *, most_bytes: int | None = None) -> None:
    """Fetch in one query the stored readings that `reading_of` would fetch one by one, but for any that is larger."""
    waiting = [snapshot for snapshot in snapshots if "packed_reading" in snapshot.get_deferred_fields()]
    stored = Snapshot.objects.filter(pk__in=[each.pk for each in waiting])
    if most_bytes:
        stored = stored.alias(size=Length("packed_reading")).filter(size__lte=most_bytes)
    packed = dict(stored.values_list("pk", "packed_reading"))
    for snapshot in waiting:
        if snapshot.pk in packed:
            snapshot.packed_reading = packed[snapshot.pk]


def release_provisions(reading: Reading, snapshot: Snapshot) -> None:
    """Free the provisions of a reading that this new snapshot holds. They are unpacked again if they are asked for."""
    packed = snapshot.packed_reading
    reading.provisions = lambda: Reading.from_bytes(unpack(packed)).provisions


def fingerprint_of(snapshot: Snapshot, rules: Rules) -> str:
    return snapshot.fingerprint if is_current(snapshot, rules) else reading_of(snapshot, rules).fingerprint


def is_current(snapshot: Snapshot, rules: Rules) -> bool:
    return snapshot.reader == reader_signature(rules)


def read_again(snapshot: Snapshot, rules: Rules) -> Reading:
    """Read the original under these rules, storing nothing."""
    data = snapshot.original.data
    try:
        return read(data, snapshot.url, content_type=snapshot.content_type, rules=rules)
    except SelectorMissedError:
        # A selector written for today's layout says nothing about the pages from before a redesign.
        return read(data, snapshot.url, content_type=snapshot.content_type, rules=replace(rules, include_selector=""))


def _remember(snapshot: Snapshot, reading: Reading, rules: Rules) -> None:
    snapshot.reader = reader_signature(rules)
    snapshot.title = reading.title
    snapshot.format = reading.format
    snapshot.charset = reading.charset
    snapshot.unreadable = reading.unreadable
    snapshot.fingerprint = reading.fingerprint
    revocation = revocation_of(reading.provisions)
    snapshot.revocation_cause, snapshot.revocation = (revocation.cause, revocation.sentence) if revocation else ("", "")
    snapshot.aside_fingerprint = reading.aside_fingerprint
    snapshot.packed_reading = pack(reading.to_bytes())
