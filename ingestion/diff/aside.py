"""Minor changes: those to text that was set aside from the content."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from ingestion.diff.alignment import gaps
from ingestion.diff.model import AsideChange
from ingestion.reading.model import (
    APPEARANCE_REGION,
    ORDER_OPENING,
    ORDER_REGION,
    ORDER_SEPARATOR,
    STRUCK_REGION,
    Aside,
)

ENTRIES_QUOTED = 10


def aside_changes(old: list[Aside], new: list[Aside]) -> list[AsideChange]:
    """Return the blocks that differ, region by region. A region that only changed its selector has no change."""
    if [block.text for block in old] == [block.text for block in new]:
        return []
    apart = (ORDER_REGION, APPEARANCE_REGION)
    changes = _edits(*([block for block in side if block.region not in apart] for side in (old, new)))
    changes += _restylings(old, new)
    # Wording that is newly struck was in force until now, and that is a change of content.
    return [change for change in changes if change.old or change.region != STRUCK_REGION] + _reorderings(old, new)


def _edits(old: list[Aside], new: list[Aside]) -> list[AsideChange]:
    if [block.text for block in old] == [block.text for block in new]:
        return []
    before, after = _by_region(old), _by_region(new)
    changes = [
        AsideChange(was, now, region)
        for region in after | before
        for was, now in _differing(before.get(region, []), after.get(region, []))
    ]
    gone = Counter(change.old for change in changes if change.region not in after)
    come = Counter(change.new for change in changes if change.region not in before)
    moved = gone & come
    kept = [
        change
        for change in changes
        if (change.region in before and change.region in after) or (change.old or change.new) not in moved
    ]
    return kept if kept or gone == come else changes


def _restylings(old: list[Aside], new: list[Aside]) -> list[AsideChange]:
    """Return the changes of appearance. There are none when the content changed too, since that change is reported."""
    was, now = ([block.text for block in side if block.region == APPEARANCE_REGION] for side in (old, new))
    if was and now and was[0] != now[0]:
        return []
    return [AsideChange(before, after, APPEARANCE_REGION) for before, after in _differing(was[1:], now[1:])]


def _reorderings(old: list[Aside], new: list[Aside]) -> list[AsideChange]:
    """Only the entries that both sides have are compared: one that comes or goes is a change of content."""
    was, now = _entries(old), _entries(new)
    both = set(was) & set(now)
    was, now = (list(dict.fromkeys(filter(both.__contains__, side))) for side in (was, now))
    if was == now:
        return []
    first = next(at for at, pair in enumerate(zip(was, now, strict=True)) if pair[0] != pair[1])
    before, after = (ORDER_OPENING + ORDER_SEPARATOR.join(side[first:][:ENTRIES_QUOTED]) for side in (was, now))
    return [AsideChange(before, after, ORDER_REGION)]


def _entries(blocks: list[Aside]) -> list[str]:
    orders = (block.text.removeprefix(ORDER_OPENING) for block in blocks if block.region == ORDER_REGION)
    return [entry for order in orders for entry in order.split(ORDER_SEPARATOR)]


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for gap in gaps(old, new):
        yield from zip_longest(old[gap.old], new[gap.new], fillvalue="")


def _by_region(blocks: list[Aside]) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for region, text in blocks:
        texts[region].append(text)
    return texts
