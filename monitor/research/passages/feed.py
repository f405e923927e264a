"""Upserts and deletes that, replayed in order, give a context's export."""

import re
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Context
from monitor.research.models import Feed, FeedEntry
from monitor.research.passages import entries
from monitor.research.passages.entries import Exported
from monitor.research.passages.lines import DOCUMENTS_PER_QUERY

PAGE_SIZE = 500
LARGEST_PAGE = 1000
LONGEST_SECONDS = 20  # past this, a request answers with what it has
# Finding the outdated documents reads the whole context, so each request goes on recording them for a while.
RECORDING_SECONDS = 2
PASSAGES_PER_TRANSACTION = 5000


class LostCursorError(Exception):
    """The reader holds passages that this database never announced, so no delete would ever remove them."""


class BehindError(Exception):
    """Time ran out with nothing to give. An empty page would say that the reader is up to date."""


class Page(NamedTuple):
    results: list[dict[str, Any]]
    cursor: str
    more: bool  # false when the reader now holds the export


@dataclass
class Cursor:
    position: int
    began: int  # the feed's last position when the reader began: it never had what was deleted before that

    @classmethod
    def parse(cls, feed: Feed, text: str) -> "Cursor":
        if not (found := re.fullmatch(rf"{_name(feed)}-p([0-9a-f]{{1,15}})-p([0-9a-f]{{1,15}})", text)):
            message = _("Cursor inválido. Use o de uma resposta anterior, com os mesmos context e superseded.")
            raise ValidationError({"after": message})
        cursor = cls(int(found[1], 16), int(found[2], 16))
        if latest := max(cursor.position, cursor.began):
            batch = feed.batches.filter(last__gte=latest).order_by("last").first()
            if not batch or batch.first > latest:
                raise LostCursorError
        return cursor

    def spelt(self, feed: Feed) -> str:
        return f"{_name(feed)}-p{self.position:x}-p{self.began if self.began > self.position else 0:x}"


def read_feed(
    context: Context, actor: User | None, after: str = "", limit: int = PAGE_SIZE, *, with_superseded: bool = False
) -> Page:
    """The next page. Raises ValidationError, LostCursorError or BehindError."""
    feed, _is_new = Feed.objects.get_or_create(context=context, with_superseded=with_superseded)
    if after:
        return _Reader(feed, Cursor.parse(feed, after), limit).page()
    log.record("CONTEXT.EXPORTED", actor, context=context.name, in_force=not with_superseded or None, feed=True)
    return _Reader(feed, Cursor(0, feed.last_position), limit).page()


def _name(feed: Feed) -> str:
    return f"{'s' if feed.with_superseded else 'f'}{feed.context_id}"


class _Reader:
    def __init__(self, feed: Feed, cursor: Cursor, limit: int) -> None:
        self.feed, self.cursor, self.limit = feed, cursor, limit
        self.results: list[dict[str, Any]] = []
        self.opened: dict[int, Exported] = {}
        self.outdated: list[int] | None = None  # unknown until the entries run out

    def page(self) -> Page:
        ends_at = time.monotonic() + LONGEST_SECONDS
        while len(self.results) < self.limit:
            if waiting := self._waiting():
                self._give(waiting)
            elif self.outdated is None:
                self.outdated = entries.outdated_documents(self.feed)
                if self.outdated:
                    self._record_some(self.outdated)
            elif not self.outdated:
                self.cursor.position = max(self.cursor.position, self.cursor.began)
                return Page(self.results, self.cursor.spelt(self.feed), more=False)
            elif time.monotonic() < ends_at:
                self._record_some(self.outdated)
            elif self.results:
                break
            else:
                raise BehindError
        return Page(self.results, self.cursor.spelt(self.feed), more=True)

    def _waiting(self) -> list[FeedEntry]:
        following = self.feed.entries.filter(position__gt=self.cursor.position).order_by("position")
        return list(following.exclude(digest=None, position__lte=self.cursor.began)[: self.limit - len(self.results)])

    def _give(self, waiting: list[FeedEntry]) -> None:
        """An entry holds no text. Its line is made anew, and given only if it is the very one that was announced."""
        upserted = list(dict.fromkeys(e.document_id for e in waiting if e.digest is not None))
        unopened = [pk for pk in upserted if pk not in self.opened]
        self.opened |= dict(entries.exported(self.feed, unopened[:DOCUMENTS_PER_QUERY]))
        for entry in waiting:
            if entry.digest is None:
                self.results.append({"op": "delete", "id": entry.passage})
            elif not (document := self.opened.get(entry.document_id)):
                return
            elif (line := document.lines.get(entry.passage)) and entries.digest_of(line) == entry.digest:
                self.results.append({"op": "upsert", **orjson.loads(line)})
            else:
                for changed in entries.record(self.feed, {entry.document_id: document}):
                    del self.opened[changed]
                return
            self.cursor.position = entry.position

    def _record_some(self, outdated: list[int]) -> None:
        """Takes those that it records off the list."""
        ends_at, room = time.monotonic() + RECORDING_SECONDS, self.limit
        while outdated:
            found: dict[int, Exported] = {}
            size = 0
            for pk, document in entries.exported(self.feed, batch := outdated[:DOCUMENTS_PER_QUERY]):
                found[pk] = document
                size += len(document.lines)
                self.opened.pop(pk, None)
                if room > 0:  # this page will need it
                    self.opened[pk], room = document, room - len(document.lines)
                if size > PASSAGES_PER_TRANSACTION or time.monotonic() > ends_at:
                    break
            outdated[: len(batch)] = [pk for pk in batch if pk not in found]
            outdated += entries.record(self.feed, found)
            if time.monotonic() > ends_at:
                return
