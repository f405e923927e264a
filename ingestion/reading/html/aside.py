"""What was set aside from a page, as blocks that can be compared."""

import re
from bisect import bisect_left
from functools import lru_cache

from ingestion.reading.addresses import lasting_address
from ingestion.reading.html.marks import BREAK, STRUCK
from ingestion.reading.html.page import Page
from ingestion.reading.html.stamps import erase_stamps
from ingestion.reading.model import Aside, Link
from ingestion.reading.spacing import single_spaced

_LONGEST_REMEMBERED = 50_000  # characters
_MAY_BE_A_STAMP = re.compile(r"\d|h[áa] ", re.IGNORECASE)


def aside_of(page: Page, links: list[tuple[int, Link]]) -> list[Aside]:
    """Each region's lines, then its links. `links` are those set aside, in order, with the piece of each."""
    places = [at for at, _ in links]
    regions: dict[str, tuple[list[str], list[tuple[int, Link]]]] = {}
    for start, end, selector in sorted(page.aside):
        texts, linked = regions.setdefault(selector, ([], []))
        texts.append("".join(page.shown[start:end]))
        linked += links[bisect_left(places, start) : bisect_left(places, end)]
    blocks: list[Aside] = []
    for selector, (texts, linked) in regions.items():
        text = BREAK.join(texts)
        lines = _lines(text) if len(text) > _LONGEST_REMEMBERED else _remembered_lines(text)
        addresses = dict.fromkeys([f"{link.text} <{lasting_address(link.url)}>".lstrip() for _, link in linked])
        blocks += [Aside(selector, line) for line in (*lines, *addresses)]
    return blocks


def _lines(text: str) -> tuple[str, ...]:
    lines = list(filter(None, map(str.strip, single_spaced(text.replace(STRUCK, "~")).split(BREAK))))
    if _MAY_BE_A_STAMP.search(text):
        erase_stamps(lines, is_aside=True)
    return tuple(filter(None, lines))


_remembered_lines = lru_cache(maxsize=128)(_lines)  # a site's header and menus are the same on all its pages
