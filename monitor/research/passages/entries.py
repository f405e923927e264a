"""Bringing a feed's entries in line with the export.

Nothing tells the feed what happened. It compares what each document is made from with what it was last made from, so
no kind of edit can pass it by, in whatever order transactions commit.
"""

import hashlib
import time
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef

from ingestion.db.rows import insert_rows, update_rows
from monitor.accounts.visibility import unrestricted
from monitor.research.models import Feed, FeedBatch, FeedDocument, FeedEntry
from monitor.research.passages.lines import Lines, basis, exported_documents, is_fully_read, lines_of, with_histories


class Exported(NamedTuple):
    """What the export has for one document."""

    lines: Lines
    basis: int | None  # None if the document is not in the export
    is_final: bool = True


def digest_of(line: bytes) -> int:
    return int.from_bytes(hashlib.sha256(line).digest()[:8], signed=True)


def outdated_documents(feed: Feed) -> list[int]:
    """Those that have left the export, and then those whose lines may differ from their entries."""
    documents, known = exported_documents(feed.context_id), feed.documents.all()
    same = known.filter(document_id=OuterRef("pk"), basis=OuterRef("basis"))
    with unrestricted():  # only ids are read, and checking each row's context again would slow the scan
        gone = known.exclude(Exists(documents.filter(pk=OuterRef("document_id")))).values_list("document_id", flat=True)
        return [*gone, *documents.alias(basis=basis()).exclude(Exists(same)).values_list("pk", flat=True)]


def exported(feed: Feed, document_ids: Collection[int]) -> Iterator[tuple[int, Exported]]:
    """Read outside any transaction, since a rule's edit makes it read the originals again."""
    # The basis is read before the versions: if one is added in between, the document stays outdated.
    documents = list(exported_documents(feed.context_id).filter(pk__in=document_ids).annotate(basis=basis()))
    for pk in sorted(set(document_ids) - {document.pk for document in documents}):
        yield pk, Exported({}, None)
    for document, steps in with_histories(documents):
        lines = lines_of(document, steps, in_force=None if feed.with_superseded else True)
        yield document.pk, Exported(lines, document.basis, is_fully_read(document, steps))


@transaction.atomic
def record(feed: Feed, found: Mapping[int, Exported]) -> list[int]:
    """Announce what differs. Returns the documents left out because they have changed since they were read."""
    feed = Feed.objects.select_for_update(no_key=True).get(pk=feed.pk)
    now = dict(exported_documents(feed.context_id).filter(pk__in=found).values_list("pk", basis()))
    current = {pk: each for pk, each in found.items() if each.basis == now.get(pk)}
    _place(feed, _news(feed, current))
    feed.documents.filter(document_id__in=current).delete()
    insert_rows(
        [
            FeedDocument(feed=feed, document_id=pk, basis=each.basis if each.is_final else 0)
            for pk, each in current.items()
            if each.basis is not None
        ]
    )
    return [pk for pk in found if pk not in current]


def _news(feed: Feed, found: Mapping[int, Exported]) -> list[FeedEntry]:
    """A document's upserts come before its deletes, so that an index is never without a reworded article."""
    known: dict[int, dict[str, FeedEntry]] = {pk: {} for pk in found}
    for stored in feed.entries.filter(document_id__in=found).order_by("position"):
        known[stored.document_id][stored.passage] = stored
    news = []
    for pk, each in found.items():
        digests: dict[str, int | None] = {name: digest_of(line) for name, line in each.lines.items()}
        digests |= {name: None for name in known[pk] if name not in digests}
        for name, digest in digests.items():
            entry = known[pk].get(name) or FeedEntry(feed_id=feed.pk, document_id=pk, passage=name)
            if entry.digest != digest:
                entry.digest = digest
                news.append(entry)
    return news


def _place(feed: Feed, news: list[FeedEntry]) -> None:
    if not news:
        return
    # Positions follow the clock, in microseconds, so that those lost with a restore are not given out again.
    first = max(feed.last_position + 1, time.time_ns() // 1000)
    for position, entry in enumerate(news, first):
        entry.position = feed.last_position = position
    update_rows([entry for entry in news if entry.pk], ["digest", "position"])
    insert_rows([entry for entry in news if not entry.pk])
    FeedBatch.objects.create(feed=feed, first=first, last=feed.last_position)
    feed.save(update_fields=["last_position"])
