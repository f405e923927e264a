"""Snapshots and their readings, which are read again from the original whenever the reader or a rule changes."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from zstandard import ZstdError

from ingestion.compression import pack, unpack
from ingestion.models import Original, Snapshot
from ingestion.reading import read, reader_signature
from ingestion.reading.model import Reading, Rules, SelectorMissedError
from ingestion.rows import insert_rows


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def new_original(data: bytes) -> Original:
    return Original(sha256=digest(data), size=len(data), packed=pack(data))


def is_intact(original: Original) -> bool:
    try:
        return digest(original.data) == original.sha256
    except ZstdError:
        return False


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
    snapshot.packed_reading = pack(reading.to_bytes())
