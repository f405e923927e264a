"""Minor changes: those to text that was set aside from the content."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from ingestion.diff.alignment import gaps
from ingestion.diff.model import AsideChange
from ingestion.reading.model import Aside


def aside_changes(old: list[Aside], new: list[Aside]) -> list[AsideChange]:
    """Return the blocks that differ, region by region. A region that only changed its selector has no change."""
    if [block.text for block in old] == [block.text for block in new]:
        return []
    before, after = _by_region(old), _by_region(new)
    changes = [
        AsideChange(was, now, region)
        for region in after | before
        for was, now in differing(before.get(region, []), after.get(region, []))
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


def differing(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for gap in gaps(old, new):
        yield from zip_longest(old[gap.old], new[gap.new], fillvalue="")


def _by_region(blocks: list[Aside]) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for region, text in blocks:
        texts[region].append(text)
    return texts
