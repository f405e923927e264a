"""Keeping answers and webhooks small. An abridged change says so, and gives the address of the whole."""

from collections.abc import Sequence
from typing import Any

import orjson

PAGE_BYTES = 900_000
LEAST_BYTES_EACH = 30_000
MOST_PROVISIONS_LISTED = 2500  # spares the memory of reading more than a page could hold


def abridge_page(changes: Sequence[Any]) -> None:
    """Small changes stay whole, and the large ones share what is left. They come from `for_display`."""
    left = PAGE_BYTES
    for position, change in enumerate(sorted(changes, key=size_of)):
        abridge(change, max(left // (len(changes) - position), LEAST_BYTES_EACH))
        left -= size_of(change)


def size_of(change: Any) -> int:
    """The bytes of its provisions and links, as JSON."""
    return len(change.provisions_json.encode()) + len(orjson.dumps(change.shown_links))


def abridge(change: Any, room: int) -> None:
    """Keep the first provisions and links that fit in `room` bytes. The change must not be saved afterwards."""
    if size_of(change) <= room:
        return
    provisions = orjson.loads(change.provisions_json)
    links_room = len(orjson.dumps(_first(change.shown_links, room // 4)))
    kept = orjson.dumps(kept_provisions := _first(provisions, room - links_room))
    kept_links = _first(change.shown_links, room - len(kept))
    change.is_abridged |= len(kept_provisions) < len(provisions) or len(kept_links) < len(change.shown_links)
    change.provisions_json, change.shown_links = kept.decode(), kept_links


def _first(entries: list[Any], room: int) -> list[Any]:
    used = len("[")
    for position, entry in enumerate(entries):
        used += len(orjson.dumps(entry)) + len(",")
        if used > room:
            return entries[:position]
    return entries
