"""Bringing the passages of flagged documents up to date. Any number of indexers may run, beside any sync."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from zlib import crc32

from django.db import connection, transaction

from ingestion.db.claims import Claims, log_fault
from ingestion.db.rows import update_rows
from ingestion.models import Document, Source
from ingestion.reading import READER_VERSION, reader_signature, structure
from ingestion.reading.model import Rules
from ingestion.search.entries import Entry, entry_of
from ingestion.search.models import Passage, Progress
from ingestion.search.spans import Span, Step, load_latest_readings, spans, steps_of

# Raise the last number whenever the same reading may give other passages or terms.
EDITION = f"{READER_VERSION}.6"
BATCH_SIZE = 48
BATCH_SECONDS = 0.5  # past this, what was read is stored and the rest is given back

_CLAIMS = Claims(Progress, waiting=Document.objects.filter(indexed=False))
has_work = _CLAIMS.has_work

_NAMED = "unnest(%s::bigint[], %s::bigint[], %s::timestamptz[]) named (document, digest, at)"
_SAME = "document_id = named.document AND search_passage.digest = named.digest"
_DROP = f"DELETE FROM search_passage USING {_NAMED} WHERE {_SAME} AND valid_to IS NULL"
_END = f"UPDATE search_passage SET valid_to = named.at FROM {_NAMED} WHERE {_SAME} AND valid_to IS NULL"
_MARK_RETURNED = f"UPDATE search_passage SET returned = true FROM {_NAMED} WHERE {_SAME} AND valid_to <= named.at"
_COLUMNS = {
    **{"document_id": "int8", "source_id": "int8", "digest": "int8", "setting": "int8", "returned": "bool"},
    **{"valid_from": "timestamptz", "valid_to": "timestamptz", "path": "text", "article": "text"},
    **dict.fromkeys(Entry._fields, "text"),
}

Named = tuple[int, int, datetime]  # a document, a digest and a moment


@dataclass
class Revision:
    """What one document's passages need, worked out outside any transaction."""

    before: Progress
    after: Progress
    starts_over: bool
    outdated: list[Named] = field(default_factory=list)  # rows to write again, since what is around them changed
    ended: list[Named] = field(default_factory=list)
    begun: list[Named] = field(default_factory=list)  # wordings that an earlier row may have had
    rows: list[tuple[object, ...]] = field(default_factory=list)


def index_batch() -> bool:
    """Index some waiting documents. False when there were none."""
    if not (claims := _CLAIMS.take(BATCH_SIZE)):
        return has_work()  # another indexer took the same ones
    _store_each(_revise_some(claims))
    return True


def is_caught_up(document: Document, steps: Sequence[Step]) -> bool:
    """Whether the document's passages stand for exactly this history."""
    return Progress.objects.filter(pk=document.pk, basis=_basis(steps, document.source.rules)).exists()


def flag_other_editions() -> int:
    outdated = Progress.objects.exclude(edition=EDITION).values("document")
    with transaction.atomic():
        locked = Document.objects.filter(pk__in=outdated, indexed=True).order_by("pk").select_for_update(no_key=True)
        return Document.objects.filter(pk__in=list(locked.values_list("pk", flat=True))).update(indexed=False)


def _revise_some(claims: list[Progress]) -> list[Revision]:
    ids = [claim.pk for claim in claims]
    sources, histories = _sources_of(ids), steps_of(ids)
    load_latest_readings(histories.values())
    open_spans = _spans_in_force([claim.pk for claim in claims if claim.steps])
    ends_at = time.monotonic() + BATCH_SECONDS
    revisions = []
    for done, claim in enumerate(claims):
        if done and time.monotonic() > ends_at:
            _CLAIMS.give_back(claims[done:])
            break
        try:
            revisions.append(_revise(claim, sources[claim.pk], histories.pop(claim.pk, []), open_spans[claim.pk]))
        except Exception:
            _record_failure(claim)
    return revisions


def _spans_in_force(document_ids: list[int]) -> defaultdict[int, list[Span]]:
    found: defaultdict[int, list[Span]] = defaultdict(list)
    rows = Passage.objects.filter(document__in=document_ids, valid_to=None)
    for document_id, digest, since, setting in rows.values_list("document", "digest", "valid_from", "setting"):
        found[document_id].append(Span(digest, since, stored_setting=setting))
    return found


def _revise(claim: Progress, source: Source, steps: list[Step], open_spans: list[Span]) -> Revision:
    rules = source.rules
    done = claim.steps if claim.basis == _basis(steps[: claim.steps], rules) else 0
    after = Progress(pk=claim.pk, edition=EDITION, steps=len(steps), basis=_basis(steps, rules), attempts=0)
    revision = Revision(claim, after, starts_over=claim.steps > 0 and not done)
    for span in spans(steps[done:], rules, open_spans if done else ()):
        passage = span.passage
        setting = _setting(passage, span.title) if passage else span.stored_setting
        if passage and setting != span.stored_setting:
            if done:
                is_stored = span.stored_setting is not None
                (revision.outdated if is_stored else revision.begun).append((claim.pk, span.digest, span.valid_from))
            identity = claim.pk, source.pk, span.digest, setting, span.returned, span.valid_from, span.valid_to
            entry = entry_of(passage, span.title, source.pk, claim.pk)
            revision.rows.append((*identity, passage.path, passage.article or "", *entry))
        elif span.valid_to:
            revision.ended.append((claim.pk, span.digest, span.valid_to))
    return revision


def _setting(passage: structure.Passage, title: str) -> int:
    return crc32("\0".join((passage.path, title, passage.lead_in, *passage.headings)).encode(errors="replace"))


def _basis(steps: Sequence[Step], rules: Rules) -> str:
    history = [(at.timestamp(), version and version.snapshot_id) for at, version in steps]
    return hashlib.sha256(repr((EDITION, reader_signature(rules), history)).encode()).hexdigest()[:32]


def _store_each(revisions: list[Revision]) -> None:
    try:
        _store(revisions)
    except Exception:
        if len(revisions) == 1:
            return _record_failure(revisions[0].before)
        for revision in revisions:
            _store_each([revision])


@transaction.atomic
def _store(revisions: list[Revision]) -> None:
    held = Progress.objects.filter(pk__in=[revision.before.pk for revision in revisions])
    stored = dict(held.order_by("pk").select_for_update().values_list("pk", "basis"))
    # Whoever took over an expired claim may have got there first.
    revisions = [revision for revision in revisions if stored[revision.before.pk] == revision.before.basis]
    Passage.objects.filter(document__in=[r.before.pk for r in revisions if r.starts_over]).delete()
    _apply(_DROP, [row for revision in revisions for row in revision.outdated])
    _apply(_END, [row for revision in revisions for row in revision.ended])
    _apply(_MARK_RETURNED, [row for revision in revisions for row in revision.begun])
    statement = f"COPY search_passage ({', '.join(_COLUMNS)}) FROM STDIN (FORMAT BINARY)"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(list(_COLUMNS.values()))
        for revision in revisions:
            for row in revision.rows:
                copy.write_row(row)
    reached = [revision.after for revision in revisions]
    update_rows(reached, ["edition", "steps", "basis", "attempts", "not_before"])
    _clear_flags({progress.pk: progress.basis for progress in reached})


def _apply(statement: str, named: list[Named]) -> None:
    if named:
        with connection.cursor() as cursor:
            cursor.execute(statement, list(map(list, zip(*named, strict=True))))


def _clear_flags(bases: dict[int, str]) -> None:
    """Mark documents as indexed. Flagging one locks its row, so its history and rules are stable under that lock."""
    documents = Document.objects.filter(pk__in=bases)
    ids = list(documents.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
    sources, histories = _sources_of(ids), steps_of(ids)
    documents.filter(pk__in=[pk for pk in ids if _basis(histories[pk], sources[pk].rules) == bases[pk]]).update(
        indexed=True
    )


def _sources_of(document_ids: list[int]) -> dict[int, Source]:
    owners = dict(Document.objects.filter(pk__in=document_ids).values_list("pk", "source"))
    sources = Source.objects.in_bulk(set(owners.values()))
    return {pk: sources[source_id] for pk, source_id in owners.items()}


def _record_failure(claim: Progress) -> None:
    """Record a failure. The claim is kept, and its expiry is the wait before the next attempt."""
    log_fault("Indexing document %d failed (attempt %d)", claim.pk, claim.attempts)
