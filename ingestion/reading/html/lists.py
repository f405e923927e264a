"""Lists whose entries may trade places without any change of content."""

import hashlib
import zlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from ingestion.reading.addresses import lasting_address
from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.page import ASIDE, Page, Region
from ingestion.reading.model import ORDER_OPENING, ORDER_REGION, ORDER_SEPARATOR, Aside, Block, Link

LONGEST_ENTRY = 5000  # characters
LONGEST_NAME = 60
MOST_PROVISIONS = 10  # a page with more is a norm, where the order of rows and items is part of the text

Span = tuple[int, int]


def find_lists(page: Page) -> list[list[Span]]:
    """The entries of each list, inner lists first. They are alike in shape: one that differs may head a group."""
    if page.size(page.root).provisions > MOST_PROVISIONS:
        return []
    found = [
        entries
        for candidates in _candidates(page)
        for shape, run in groupby(candidates, key=itemgetter(0))
        if shape and len(entries := [entry for _, entry in run]) > 1
    ]
    return sorted(found, key=lambda entries: (entries[-1][1], -entries[0][0]))


def _candidates(page: Page) -> Iterator[Iterable[tuple[Hashable, Span]]]:
    items: dict[Region, list[int]] = defaultdict(list)
    for at, parent in page.items:
        items[parent].append(at)
    leading: dict[Region, list[int]] = defaultdict(list)
    for link in [anchor.region for anchor in page.anchors if page.ranks[anchor.region.start] != ASIDE]:
        if link.parent and page.pieces[link.start - 1].rstrip(" -•").endswith(BREAK):
            leading[link.parent].append(link.start)
    for region in (page.root, *page.regions):
        if region.inline:
            continue
        if region.tag in ("ul", "menu"):
            starts = sorted(items[region] + [child.start for child in region.children if child.tag == "li"])
            yield [(_shape(page, *span), span) for span in pairwise([*starts, region.end])]
        elif region.tag not in ("ol", "tr"):  # the order of numbered items and of cells is their meaning
            if len(region.children) > 1:
                yield _blocks(page, region)
            if len(leading.get(region, ())) > 1:
                yield _lines(page, leading[region], region.end)


def _shape(page: Page, start: int, end: int) -> Hashable:
    size = page.size_between(start, end)
    if size.provisions or not 0 < size.characters < LONGEST_ENTRY:
        return None
    is_caption = not size.links and "".join(page.pieces[start:end]).rstrip(" " + BREAK).endswith(":")
    return None if is_caption else (size.links > 0,)


def _blocks(page: Page, parent: Region) -> Iterator[tuple[Hashable, Span]]:
    """Rows, cards, or sections that each open with a linked heading."""
    blocks = [child for child in parent.children if not child.inline and child.tag != "p"]
    if len(blocks) < 2:
        return
    headings = [block for block in blocks if block.heading_level > 1 and page.size(block).is_mostly_links]
    if len(headings) > 1 and len({block.heading_level for block in headings}) == 1:
        stops = [block.start for block in blocks if 0 < block.heading_level <= headings[0].heading_level]
        linked = {block.start for block in headings}
        for span in pairwise([*stops, parent.end]):
            yield span[0] in linked and _shape(page, *span), span
        return
    end = None
    for block in blocks:
        if end is not None and page.size_between(end, block.start).characters:
            yield None, (end, block.start)
        end = block.end
        size = page.size(block)
        if block.tag == "tr":
            cells = block.children
            is_entry = (len(cells) > 1 and cells[-1].tag == "td") or (len(cells) == 1 and size.links > 0)
            own: Hashable = is_entry and (len(cells), page.size(cells[0]).characters > 0)
        else:
            has_parts = len(block.children) > 1 or any(child.heading_level > 1 for child in block.children)
            is_card = size.links > 0 or (block.classes and has_parts) or block.tag == "article"
            own = is_card and not block.heading_level and (block.tag, block.classes.partition(" ")[0])
        if size.characters:
            shape = own and _shape(page, block.start, block.end)
            yield shape and (own, shape), (block.start, block.end)


def _lines(page: Page, starts: list[int], limit: int) -> Iterator[tuple[Hashable, Span]]:
    """Lines that each open with a link."""
    for start, following in pairwise([*starts, limit]):
        end = next((at for at in range(start, following) if BREAK in page.pieces[at]), following)
        rest = "".join(page.pieces[end:following]).partition(BREAK)[2] if end < following else ""
        yield _shape(page, start, end) and "line", (start, end)
        if rest.strip(" -•" + BREAK):
            yield None, (end, following)


class Entry(NamedTuple):
    texts: list[str]
    addresses: list[str]


def order_of(
    page: Page,
    listings: list[list[Span]],
    blocks: list[Block],
    block_at: Callable[[int], int],
    links: list[tuple[int, Link]],
) -> tuple[str, list[Aside]]:
    """A digest of the content that no reordering of its lists alters, and the order of each list."""
    shown = [block.text if block.in_force else "" for block in blocks]
    texts, addresses = shown.copy(), [lasting_address(link.url) for _, link in links]
    places = [at for at, _ in links]
    orders = []
    for entries in listings:
        spans = [(block_at(start), _block_after(page, block_at, start, end)) for start, end in entries]
        linked = [(bisect_left(places, start), bisect_left(places, end)) for start, end in entries]
        is_contiguous = all(one[1] == other[0] for each in (spans, linked) for one, other in pairwise(each))
        if not is_contiguous or any(start >= end for start, end in spans) or spans[-1][1] > len(texts):
            continue  # as in a cell of a row that is read as one line
        units = [Entry(texts[a:b], addresses[c:d]) for (a, b), (c, d) in zip(spans, linked, strict=True)]
        orders.append(order_aside(units))
        units.sort()
        texts[spans[0][0] : spans[-1][1]] = [text for unit in units for text in unit.texts]
        addresses[linked[0][0] : linked[-1][1]] = [address for unit in units for address in unit.addresses]
        # Sorted together, a row's address could pass for another row's.
        texts[spans[0][0]] += "\0" + repr([len(unit.addresses) for unit in units])
    digest = hashlib.sha256("\n".join([*texts, *addresses]).encode()).hexdigest()
    return digest if orders else "", orders


def order_aside(entries: list[Entry]) -> Aside:
    return Aside(ORDER_REGION, ORDER_OPENING + ORDER_SEPARATOR.join(_names(entries)))


def _block_after(page: Page, block_at: Callable[[int], int], start: int, end: int) -> int:
    """An entry's last line may be closed only by the break that follows the entry."""
    is_open = "".join(page.pieces[start:end]).rpartition(BREAK)[2].strip() or block_at(end) == block_at(start)
    return block_at(end) + bool(is_open and page.pieces[end : end + 1] and block_at(end + 1) > block_at(end))


def _names(units: list[Entry]) -> list[str]:
    """Each entry's first words, with a checksum where those do not tell it from another."""
    names = [unit.texts[0].partition("\0")[0][:LONGEST_NAME].replace(ORDER_SEPARATOR, " ") for unit in units]
    if len(set(names)) == len(names):
        return names
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} ({zlib.crc32(repr(unit).encode()):08x})"
        for name, unit in zip(names, units, strict=True)
    ]
