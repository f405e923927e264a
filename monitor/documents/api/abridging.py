"""Keeping answers and webhooks small. An abridged change says so, and gives the address of the whole."""

from collections.abc import Sequence
from typing import Any

import orjson

PAGE_BYTES = 900_000
LEAST_BYTES_EACH = 30_000
MOST_PROVISIONS_LISTED = 2500  # a list loads no more provisions than this for each change, to bound memory


def abridge_page(changes: Sequence[Any]) -> None:
    """Fit changes from `for_display` in one page: small ones stay whole, and large ones share the room left."""
    left = PAGE_BYTES
    for position, change in enumerate(sorted(changes, key=size_of)):
        abridge(change, max(left // (len(changes) - position), LEAST_BYTES_EACH))
        left -= size_of(change)


def size_of(change: Any) -> int:
    """The bytes of its provisions and other lists, as JSON."""
    lists = (change.shown_links, change.aside, change.amends, change.confirms)
    return len(change.provisions_json.encode()) + sum(map(_size, lists))


def abridge(change: Any, room: int) -> None:
    """Keep the first entries of each list that fit in `room` bytes. The change must not be saved afterwards."""
    if size_of(change) <= room:
        return
    whole = orjson.loads(change.provisions_json), change.shown_links, change.aside, change.amends, change.confirms
    confirms = _first(change.confirms, room // 8)
    # Amendments come first, since they may be all that the reader follows.
    amends = _first(change.amends, room * 3 // 4)
    room -= _size(amends) + _size(confirms)
    aside = _first(change.aside, room // 4)
    room -= _size(aside)
    provisions = _first(whole[0], room - _size(_first(change.shown_links, room // 4)))
    links = _first(change.shown_links, room - _size(provisions))
    change.is_abridged |= (provisions, links, aside, amends, confirms) != whole
    change.amends, change.confirms = amends, confirms
    change.provisions_json, change.shown_links, change.aside = orjson.dumps(provisions).decode(), links, aside


def _size(value: Any) -> int:
    return len(orjson.dumps(value))


def _first(entries: list[Any], room: int) -> list[Any]:
    used = len("[")
    for position, entry in enumerate(entries):
        used += _size(entry) + len(",")
        if used > room:
            return entries[:position]
    return entries
