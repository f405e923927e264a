"""The links to the other pages of a list, as opposed to those from one document to the next."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ingestion.reading.html.embedded import Target
from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.names import Kind
from ingestion.reading.html.page import Anchor, Page, Region
from ingestion.reading.html.tree import Tags
from ingestion.reading.wording import names_file

_PAGE = r"p[áa]g(?:inas?|\.)?|pages?"
_NUMBER = re.compile(rf"[\[( ]*(?:(?:ir para )?(?:a )?(?:{_PAGE}) ?)?(\d{{1,5}})(?: ?\(\w+\))?[\]) ]*", re.IGNORECASE)
_TURNING = (
    r"pr[óo]x(?:\.|im[oa]s?)?|anterior(?:es)?|ant\.|seguintes?|[úu]ltim[oa]|primeir[oa]|next|prev(?:ious)?|first|last"
    r"|avan[çc]ar|older|newer|mais (?:antig[oa]s|recentes|resultados)|(?:carregar|mostrar) mais|load more"
)
_TURN = re.compile(
    rf"\W*(?:(?:ir para )?(?:a )?(?:{_PAGE}) |\d+ itens |ir para a )?(?:{_TURNING})(?: \d+)?"
    rf"(?: (?:{_PAGE}|itens|resultados|registros|posts|entries))?\W*|[«»‹›<>←→|. …]*[«»‹›<>←→…][«»‹›<>←→|. ]*|\.\.\.",
    re.IGNORECASE,
)
# These turn a page only beside other signs.
_END = re.compile(r"\W*(?:in[íi]cio|fim|final|voltar)?\W*", re.IGNORECASE)
_MORE = re.compile(r"\W*(?:ver|veja|exibir) mais\W*", re.IGNORECASE)
_SAYS_PAGE = re.compile(_PAGE, re.IGNORECASE)
_PAGER_TEXT = re.compile(
    rf"(?:[\W\d_]++|(?:{_TURNING}|{_PAGE}|in[íi]cio|fim|final|de|a|até|of|to|ir|para|total|atual|current|por|itens"
    r"|resultados?|registros?|mostrando|exibindo|showing|pagina[çc][ãa]o|navega[çc][ãa]o|intermedi[áa]rias)(?![^\W\d]))*+",
    re.IGNORECASE,
)
_COUNTS_PAGES = re.compile(
    r"[?&;/](?:[\w.\[\]%-]*[_.-])?(?:(?:num|nr|nu|current|cur)?_?(?:pag(?:e|ed|ina)?|pg)(?:_?(?:num\w*|n[or]|atual|index))?"
    r"|b_start(?::|%3a)int|(?:limit)?start(?:row)?|offset|inicio|cur|skip)[=/_-]?\d+(?:$|[&/#.])|Page\$(?:\d|Next)",
    re.IGNORECASE,
)
_COUNTS_ENTRIES = re.compile(r"\d (?:de|of) \d|itens|resultados|registros", re.IGNORECASE)
_DIGITS = re.compile(r"\d{1,5}")
_LONGEST_LABEL = 40
_NEAR_PIECES = 16
_DAYS_OF_A_MONTH = 20  # more numbers than this in a row are a calendar or an index


class Pagers(NamedTuple):
    links: list[Target]
    regions: list[Region]


def find_pagers(page: Page, tags: Tags) -> Pagers:
    found = Pagers([], [])
    runs = list(_runs(page))
    bare, doubtful = _bare_pagers(page, runs)
    for run in runs:
        is_pager = run in bare or _turns_pages(page, run)
        if is_pager or run in doubtful:
            found.links.extend(anchor.target for anchor in run)
        if is_pager:
            found.regions.append(_around(page, run))
    for link in tags["link"]:
        href = link.get("href", "").strip()
        if _is_sequel(link.get("rel", "")) and (_COUNTS_PAGES.search(href) or (found.links and not link.get("title"))):
            found.links.append(Target(0, href, ""))
    named = (region for region in page.regions if region.kind is Kind.PAGINATION)
    found.regions.extend(region for region in named if _is_navigation(page, region))
    return found


def _is_navigation(page: Page, region: Region) -> bool:
    """A pager with one page, or the links to the documents before and after this one."""
    size = page.size(region)
    if not size.links:
        return _is_only_a_pager(page, region)
    first = bisect_left(page.anchors, region.start, key=lambda anchor: anchor.region.end)
    anchors = (anchor for anchor in page.anchors[first : first + 3] if region.holds(anchor.region))
    return size.links <= 2 and size.prose < 40 and all(_is_sequel(anchor.rel) for anchor in anchors)


def _is_sequel(rel: str) -> bool:
    return not {"next", "prev", "previous"}.isdisjoint(rel.lower().split())


def _goes_on(anchor: Anchor) -> bool:
    return bool((anchor.rel and _is_sequel(anchor.rel)) or _MORE.fullmatch(anchor.target.text))


def _runs(page: Page) -> Iterator[list[Anchor]]:
    """Links worded like a pager's, with no other words between them."""
    run: list[Anchor] = []
    for anchor in page.anchors:
        label, href = anchor.target.text, anchor.target.href
        is_worded = len(label) < _LONGEST_LABEL and _is_pager_label(label)
        is_candidate = is_worded or (_goes_on(anchor) and _COUNTS_PAGES.search(href))
        if is_candidate and (names_file(href) or (href.startswith("#") and href[1:2].isalpha() and "pag" not in href)):
            is_candidate = False
        if run and not (is_candidate and _is_next_to(page, run[-1].region, anchor.region)):
            yield run
            run = []
        if is_candidate:
            run.append(anchor)
    if run:
        yield run


@lru_cache(maxsize=2048)
def _is_pager_label(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label) or _TURN.fullmatch(label) or _END.fullmatch(label))


def _is_next_to(page: Page, one: Region, other: Region) -> bool:
    between = page.size_between(one.end, max(other.start, one.end))
    is_same_row = other.start - one.end < _NEAR_PIECES and _row(one) is _row(other)
    return is_same_row and between.characters < 30 and _is_pager_text(page.pieces[one.end : other.start])


def _row(link: Region) -> Region | None:
    cell = link.parent
    return cell.parent if cell and cell.tag == "td" else None


def _is_pager_text(pieces: list[str]) -> bool:
    return bool(_PAGER_TEXT.fullmatch(" ".join(pieces).replace(BREAK, " ")))


def _turns_pages(page: Page, run: list[Anchor]) -> bool:
    labels = [anchor.target.text for anchor in run]
    numbers = _numbers(run)
    turns = any(map(_TURN.fullmatch, labels)) or any(map(_goes_on, run))
    is_named = _is_named(run[0].region)
    if not (numbers or turns or is_named):
        return False
    counted = [anchor for anchor in run if _COUNTS_PAGES.search(anchor.target.href)]
    if counted and (turns or is_named or not any(1900 < number < 2100 for number in numbers)):
        return turns or is_named or len(numbers) > 1 or numbers[0] <= 2
    if numbers:
        counts_up = numbers == sorted(set(numbers)) and not 1900 < numbers[0] < 2100 and len(numbers) < _DAYS_OF_A_MONTH
        in_query = all(re.search(rf"[?&]p={n}\b", " ".join(a.target.href for a in run)) for n in numbers[1:] or numbers)
        is_in_a_month = _row(run[0].region) is not None and len(numbers) > 1 and not (is_named or turns)
        says_so = all(map(_SAYS_PAGE.search, labels)) and _is_a_list(page, run[0].region)
        return counts_up and not is_in_a_month and (is_named or turns or says_so or (in_query and numbers[0] <= 2))
    # "Próxima" alone leads to another page only on a list. On a law or a post it leads to the next one.
    return (turns or is_named) and _is_a_list(page, run[0].region)


def _numbers(run: list[Anchor]) -> list[int]:
    return [int(number[1]) for anchor in run if (number := _NUMBER.fullmatch(anchor.target.text))]


def _bare_pagers(page: Page, runs: list[list[Anchor]]) -> tuple[list[list[Anchor]], list[list[Anchor]]]:
    """A list's pagers that have only numbers, such as "1 2", with no telling name, word or address.

    Those that do not show this page's number come second. They may be annexes or editions, so they stay content.
    """
    apart = [(run, numbers) for run in runs if (numbers := _numbers(run)) and _stands_apart(page, run)]
    # A list may repeat its pager. Many different rows of numbers are its entries, their parts, or a calendar.
    is_the_only_one = len({tuple(anchor.target.href for anchor in run) for run, _numbers in apart}) == 1
    found: list[list[Anchor]] = []
    doubtful: list[list[Anchor]] = []
    for run, numbers in apart if len(apart) < _DAYS_OF_A_MONTH else ():
        if numbers != sorted(set(numbers)) or 1900 < numbers[0] < 2100 or len(numbers) >= _DAYS_OF_A_MONTH:
            continue
        unlinked = _unlinked_text(page, run)
        others = set(map(int, _DIGITS.findall(unlinked)))
        if len(others) > 1 and not _SAYS_PAGE.search(unlinked) and not _COUNTS_ENTRIES.search(unlinked):
            continue
        shows_this_page = any(n not in numbers and (n - 1 in numbers or n + 1 in numbers) for n in others)
        starts_a_count = numbers[0] == 2 or numbers[:2] == [1, 2]
        is_sure = shows_this_page and _row(run[0].region) is None
        is_likely = is_the_only_one and (shows_this_page or starts_a_count)
        if (is_sure or is_likely) and _is_a_list(page, run[0].region, besides=len(run)):
            (found if shows_this_page else doubtful).append(run)
    return found, doubtful


def _stands_apart(page: Page, run: list[Anchor]) -> bool:
    """Whether the links lead off the page, and share their line or their table's row with no other words."""
    if any(anchor.target.href.startswith("#") for anchor in run) or not _is_pager_text(_rest_of_line(page, run)):
        return False
    cell, row = run[0].region.parent, _row(run[0].region)
    return not (cell and row and _is_only_a_pager(page, cell, run)) or _is_only_a_pager(page, row, run)


def _rest_of_line(page: Page, run: list[Anchor]) -> list[str]:
    start, end = run[0].region.start, run[-1].region.end
    before, after = page.pieces[max(start - _NEAR_PIECES, 0) : start], page.pieces[end : end + _NEAR_PIECES]
    return [" ".join(before).rpartition(BREAK)[2], " ".join(after).partition(BREAK)[0]]


def _unlinked_text(page: Page, run: list[Anchor]) -> str:
    """What stands between and around the links, where a pager shows the page that it is on."""
    around = _around(page, run)
    edges = [around.start, *(edge for anchor in run for edge in (anchor.region.start, anchor.region.end)), around.end]
    gaps = (page.pieces[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return " ".join(chain(_rest_of_line(page, run), *gaps))


def _is_named(region: Region) -> bool:
    for _ in range(5):
        if region.kind is Kind.PAGINATION:
            return True
        region = region.parent or region
    return False


def _is_a_list(page: Page, link: Region, besides: int = 0) -> bool:
    """Whether the block around the link is a list of documents rather than a text. `besides` links are no entries."""
    around = link
    while around.parent and page.size(around).characters < 100 and not page.size(around).documents:
        around = around.parent
    size = page.size(around)
    entries = max(size.documents, (size.links - besides) // 3)
    return not size.provisions and entries > 0 and size.prose < (400 if entries > 2 else 100) * entries


def _around(page: Page, run: list[Anchor]) -> Region:
    """The largest region that holds the pager and nothing else, or else its links alone."""
    span = Region(run[0].region.start, run[-1].region.end, inline=True, children=[anchor.region for anchor in run])
    best, above = span, run[0].region.parent
    while above and above.parent:
        if above.holds(span):
            if page.size(above).links > len(run) or not _is_only_a_pager(page, above, run):
                break
            best = above
        above = above.parent
    return best


def _is_only_a_pager(page: Page, region: Region, run: list[Anchor] | None = None) -> bool:
    if page.size(region).prose > 120:
        return False
    first, last = (run[0].region.start, run[-1].region.end) if run else (region.end, region.end)
    others = page.pieces[region.start : first] + page.pieces[last : region.end]
    # A date or an amount beside a pager is made of the same signs, and is no part of it.
    return _is_pager_text(others) and not re.search(r"\d[,/:]\d+[/:%]|\d,\d|[$%]", "".join(others))
