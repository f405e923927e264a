"""Take off a page what the layout put there: running headers and footers, page numbers, stamps and footnotes."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile

from ingestion.reading.files.pdf.tables import Item, Row
from ingestion.reading.files.reflow import Line
from ingestion.reading.model import Block

_BAND = 0.22  # of the page's height, at each end
_MOST_ITEMS = 10
# Acts and annexes printed one to a page advance with the pages too.
_NUMBER = re.compile(
    r"(?P<of>\b(?:n[.º°o]+|anexo|tabela|quadro|figura|cap[íi]tulo|item|lote) ?(?:\d\.)?)?\d{1,18}", re.I
)
_PROVISION = re.compile(r"Art\.? ?\d|§|Parágrafo único|[IVXL]+ ?[-–] |[a-z]\) ")
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:(?P<word>p[áa]g(?:ina|e)?|fls?|folha|p)\.?:? ?)?"
    r"(?P<page>\d{1,5})(?: ?(?:/|de|of) ?(?P<total>\d{1,5}))?[-–— ]*",
    re.I,
)
_PAGE_OF = re.compile(r"\bp[áa]g(?:ina|e)?\.?:? ?(\d{1,5})(?: ?(?:/|de|of) ?\d{1,5})?$", re.I)
_PAGE_COUNT = re.compile(
    r"\bp[áa]g(?:ina|e)?\.?:? ?\d+(?: ?(?:/|de|of) ?\d+)?|(?<![\d/.])\d{1,3} ?(?:/|de|of) ?\d{1,3}$", re.I
)
_LEADER = re.compile(r"(?:\. ?){3}\d{1,4}$")
_BLANK = re.compile(r"_{3,}")
_DOTS = re.compile(r"\.{5,}(?: \.{3,})*")
_NOTE_MARK = re.compile(r"(?:\d{1,3}|\*{1,3}|[¹²³⁴-⁹⁰]+) ?[^\W\d]")

Key = tuple[object, ...]


@dataclass
class Page:
    items: list[Item]
    top: float
    bottom: float
    askew: list[Line] = field(default_factory=list)
    unread_scan: list[Block] = field(default_factory=list)  # a placeholder for an unread scan


def strip_margins(pages: list[Page]) -> list[str]:
    """Remove the running headers, footers and stamps, and return their words without the page numbers."""
    edges = [(_edge(page, is_top=True), _edge(page, is_top=False)) for page in pages]
    seen: defaultdict[Key, set[int]] = defaultdict(set)
    for index, page in enumerate(pages):
        for side, items in enumerate([*edges[index], list[Item](page.askew)]):
            for item in items[:_MOST_ITEMS]:
                for key in _keys(item, side, index):
                    seen[key].add(index)

    def recurs(item: Item, side: int, index: int) -> bool:
        return any(_is_running(seen[key], index, len(pages)) for key in _keys(item, side, index))

    def running(index: int, side: int) -> list[Item]:
        return list(
            takewhile(
                lambda item: recurs(item, side, index) or _is_page_number(item, pages[index], index, len(pages)),
                edges[index][side],
            )
        )

    suspects = {(index, side): running(index, side) for index in range(len(pages)) for side in (0, 1)}
    # A header that stands clear of the body on some pages is a header too where the body crowds it.
    proven = {
        key
        for (index, side), items in suspects.items()
        for item in _standing_clear(items, pages[index])
        for key in _keys(item, side, index)
    }
    # Text read in a logo may come between a header and the edge, so a header is also known by its place.
    places = {
        (item.text, round(item.top))
        for (index, side), items in suspects.items()
        for item in items
        if not proven.isdisjoint(_keys(item, side, index))
    }
    headings: set[str] = set()
    taken: dict[str, None] = {}
    for index, page in enumerate(pages):
        gone = {id(item) for edge in edges[index] for item in edge if (item.text, round(item.top)) in places}
        # A table's heading is repeated on each page too, but is content where it first stands.
        for item in edges[index][0]:
            if id(item) in gone and item.text not in headings and _heads_columns(item, page, gone):
                gone.discard(id(item))
        headings.update(item.text for item in page.items if isinstance(item, Row) or item.parts)
        for side, items in enumerate([*edges[index], list[Item](page.askew)]):
            for item in items:
                if (id(item) in gone) or (side == 2 and recurs(item, 2, index)):
                    taken[_unnumbered(item, side, index, seen)] = None
        page.items = [item for item in page.items if id(item) not in gone]
        page.askew = [line for line in page.askew if not recurs(line, 2, index)]
    return sorted(taken)


def _unnumbered(item: Item, side: int, index: int, seen: dict[Key, set[int]]) -> str:
    """The line without its page number. A line that differs between two pages is taken to hold one."""
    text = _PAGE_COUNT.sub("", item.text)
    if len(seen.get((side, item.text.replace(" ", "")[:400]), ())) > 1:
        return text
    advancing = [key[2] for key in _keys(item, side, index)[1:] if len(seen.get(key, ())) > 1]
    return _NUMBER.sub(
        lambda number: "" if number[0].isdecimal() and int(number[0]) - index in advancing else number[0], text
    )


def _heads_columns(item: Item, page: Page, in_margins: set[int]) -> bool:
    body = [other for other in page.items if id(other) not in in_margins]
    if any(map(str.isdigit, item.text)):
        return False
    if isinstance(item, Row):
        below = (row for row in body if isinstance(row, Row) and 0 < row.top - item.top < item.bottom - item.top + 4)
        return any(len(set(map(round, row.walls)) & set(map(round, item.walls))) > 2 for row in below)
    near = [line for line in body if isinstance(line, Line) and 0 < line.top - item.top < 4 * item.height]
    cells = [part for line in near for part in line.parts or [line]]
    under = [[head for head in item.parts if head.left < cell.right and cell.left < head.right] for cell in cells]
    return all(len(heads) < 2 for heads in under) and len({id(head) for heads in under for head in heads}) > 1


def _edge(page: Page, is_top: bool) -> list[Item]:
    """The items from one edge inwards, as far as the first that lies outside the band."""
    ordered = sorted(page.items, key=lambda item: item.top if is_top else -item.bottom)
    reach = _BAND * (page.bottom - page.top)
    inside = sum(item.bottom < page.top + reach if is_top else item.top > page.bottom - reach for item in ordered)
    return ordered[: min(inside, _MOST_ITEMS)]


def _keys(item: Item, side: int, index: int) -> list[Key]:
    """What stays the same from page to page: all the text, or all but a number that advances with the pages."""
    text = item.text.replace(" ", "")[:400]
    if _PROVISION.match(item.text):
        return []
    keys: list[Key] = [(side, text)]
    numbers = [number for number in _NUMBER.finditer(item.text[:400]) if not number["of"]]
    for number in numbers[:2] + numbers[2:][-4:]:
        rest = item.text[: number.start()] + item.text[number.end() :]
        keys.append((side, "".join(sorted(rest.split())), int(number[0]) - index))  # facing pages mirror the order
    return keys


def _is_running(pages: set[int], index: int, total: int) -> bool:
    if len(pages) < 2:
        return False
    return len(pages) >= 0.5 * total or sum(index + step in pages for step in range(-4, 5)) >= 3


def _is_page_number(item: Item, page: Page, index: int, total: int) -> bool:
    """For numbers that cannot be seen to advance, as on a file's only page."""
    margin = 0.1 * (page.bottom - page.top)
    if isinstance(item, Row) or page.top + margin < (item.top + item.bottom) / 2 < page.bottom - margin:
        return False
    if found := _PAGE_NUMBER.fullmatch(item.text):
        return bool(found["word"]) or (int(found["page"]) == index + 1 and int(found["total"] or total) == total)
    return bool((found := _PAGE_OF.search(item.text)) and int(found[1]) == index + 1)


def _standing_clear(edge: list[Item], page: Page) -> list[Item]:
    """The items from the edge up to the last gap; text that runs on into the body is part of the body."""
    count = len(edge)
    while count:
        outer = {id(item) for item in edge[:count]}
        last = edge[count - 1]
        gaps = [max(item.top - last.bottom, last.top - item.bottom) for item in page.items if id(item) not in outer]
        least = 1.5 if isinstance(last, Row) else 0.4 * last.height
        if min(gaps, default=0) >= least or _PAGE_NUMBER.fullmatch(last.text):
            break
        count -= 1
    return edge[:count]


def strip_leaders(pages: list[Page]) -> None:
    """Drop blanks to fill in, and give every dotted line one length."""
    above = ""
    for line in (item for page in pages for item in page.items if isinstance(item, Line)):
        if line.text[-1:].isdigit() and _LEADER.search(line.text[-12:]):
            line.ends_entry, line.parts = True, ()
        if "___" in line.text or "....." in line.text:
            line.rewrite(lambda text: _DOTS.sub(".....", _BLANK.sub(" ", text)))
        if above.endswith(".....") and line.text.startswith("."):
            line.rewrite(lambda text: text.lstrip(". "))
        above = line.text or above
    for page in pages:
        page.items = [item for item in page.items if item.text]


def take_footnotes(page: Page, body_height: float) -> list[Line]:
    """Remove and return the small print, opened by a note's mark, that closes a page."""
    small: list[Line] = []
    for item in sorted(page.items, key=lambda item: -item.bottom):
        if isinstance(item, Row) or item.height > 0.92 * body_height:
            break
        small.insert(0, item)
    low = page.top + 0.6 * (page.bottom - page.top)
    first = next((index for index, line in enumerate(small) if line.top > low and _NOTE_MARK.match(line.text)), None)
    if first is None or len(small) == len(page.items):
        return []
    notes = {id(line) for line in small[first:]}
    page.items = [item for item in page.items if id(item) not in notes]
    return small[first:]
