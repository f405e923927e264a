"""Drops the parts of a page that their own markup names as chrome, unless what they hold says otherwise."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.names import Kind
from ingestion.reading.html.page import Page, Region, Size
from ingestion.reading.html.shapes import (
    is_pagination,
    is_the_index,
    is_value,
    offers_documents,
    own_lines,
    site_links,
    speaks_of_the_act,
)
from ingestion.reading.wording import PROVISION_START, states_terms

_FRAME = (Kind.HEADER, Kind.FOOTER, Kind.SIDEBAR)
_LANDMARKS = (Kind.MAIN, Kind.CONTENT, Kind.ARTICLE)
# The most prose that a thing of each kind holds. With more, the name is a coincidence.
_MOST_PROSE = {Kind.METER: 80, Kind.WIDGET: 400, Kind.BANNER: 1000, Kind.MENU: 1500, Kind.RELATED: 2500}
_PARAGRAPH = 100  # characters
_PROVISION = re.compile(PROVISION_START)
_SENTENCE = re.compile(r"(?:\S+ ){8}.*[.;]$")
_RUNNING_TIME = re.compile(r"\d:\d\d:\d\d|\d ?(?:min|seg)|\b(?:falta|resta)m?\b", re.IGNORECASE)
_ABOUT_THE_BROWSER = re.compile(r"cookie|javascript|privacidade|navega", re.IGNORECASE)


@dataclass(slots=True)
class _Suspect:
    region: Region
    kind: Kind
    size: Size
    own_prose: int  # outside the suspects inside it
    around: "_Suspect | None"


def drop_named_chrome(page: Page, *, keep_layout: bool = False) -> None:
    suspects = _suspects(page)
    if keep_layout:
        suspects = [suspect for suspect in suspects if suspect.kind not in (*_FRAME, Kind.MENU)]
    spared = _holding_the_content(page, suspects)
    page.drop(suspect.region for suspect in suspects if suspect.region not in spared)


def _suspects(page: Page) -> list[_Suspect]:
    kinds = {region: region.kind for region in page.regions if region.kind}
    repeats = Counter((region.tag, region.classes) for region, kind in kinds.items() if kind in _FRAME)
    needed = _around_content(page, kinds)
    suspects: list[_Suspect] = []
    open_suspects: list[_Suspect] = []
    content_end = 0
    for region, kind in kinds.items():
        size = page.size(region)
        if kind in _LANDMARKS or kind is Kind.PAGINATION:
            # A wrapper called "main" that spans the whole page says nothing about what is inside it.
            if kind in (Kind.MAIN, Kind.ARTICLE) or size.characters < page.size(page.root).characters:
                content_end = max(content_end, region.end)
            continue
        if region in needed or size.provisions or is_value(page, region):
            continue
        is_enclosed = region.start < content_end or page.is_amid_provisions(region)
        is_in_text = is_enclosed or _follows_text(page, region, kinds)
        if is_in_text and _reads_as_content(page, region, kind, size, is_enclosed):
            continue
        is_repeated = bool(region.classes or not region.id) and repeats[region.tag, region.classes] > 2
        if not _looks_the_part(page, region, kind, size, is_enclosed or is_repeated):
            continue
        while open_suspects and not open_suspects[-1].region.holds(region):
            open_suspects.pop()
        around = open_suspects[-1] if open_suspects else None
        if around:
            around.own_prose -= size.prose
        suspects.append(_Suspect(region, kind, size, size.prose, around))
        open_suspects.append(suspects[-1])
    return suspects


def _around_content(page: Page, kinds: dict[Region, Kind]) -> set[Region]:
    """Whatever encloses the declared main content stays, by any name: its closing tag may just be missing."""
    around: set[Region] = set()
    half = page.size(page.root).prose / 2
    for region, kind in kinds.items():
        if kind is Kind.MAIN or (kind in _LANDMARKS and page.size(region).prose > half):
            parent = region.parent
            while parent and parent not in around:
                around.add(parent)
                parent = parent.parent
    return around


def _follows_text(page: Page, region: Region, kinds: dict[Region, Kind]) -> bool:
    """Whether the region stands among the paragraphs of a block, or straight under the page's title."""
    parent = region.parent
    if not parent or parent.inline or parent in kinds:
        return False
    at = bisect_left(parent.children, region.start, key=lambda child: child.start)
    previous = parent.children[at - 1] if at else None
    if previous and previous.heading_level:
        return True
    is_inside = parent is not page.root or page.size(Region(region.end, parent.end)).prose > _PARAGRAPH
    return is_inside and page.size(Region(previous.end if previous else parent.start, region.start)).prose > 0


def _reads_as_content(page: Page, region: Region, kind: Kind, size: Size, is_enclosed: bool) -> bool:
    """Inside the content, a deadline, an amount or a labelled file outweighs any name; so may a whole sentence."""
    if size.files and size.linked and size.files == size.links:
        return True
    if kind in (Kind.MENU, Kind.WIDGET) and not size.links and offers_documents(page, region):
        return True
    if not size.prose or (size.links and kind in (Kind.RELATED, Kind.MENU)):
        return False
    if kind is Kind.BANNER and page.size(page.root).provisions and not page.is_amid_provisions(region):
        return False  # campaigns have deadlines too
    lines = own_lines(page, region)
    if kind is Kind.METER and any(map(_RUNNING_TIME.search, lines)):
        return False
    if kind is Kind.NOTICE and any(map(_ABOUT_THE_BROWSER.search, lines)):
        return False
    is_bare_widget = kind is Kind.WIDGET and not size.links
    telling = [line for line in lines if states_terms(line) or (is_bare_widget and _SENTENCE.match(line))]
    return bool(telling) and (is_enclosed or telling == lines)


def _looks_the_part(page: Page, region: Region, kind: Kind, size: Size, in_content: bool) -> bool:
    if size.prose > _MOST_PROSE.get(kind, size.prose) or (region.inline and _is_inside_sentence(page, region)):
        return False
    if kind in _FRAME:
        return _is_frame(page, region, kind, size, in_content)
    if kind is Kind.MENU:
        lists_documents = size.documents * 2 > size.links and (in_content or size.files * 2 > size.links)
        holds_prose = size.prose > max(size.linked, 100 if size.links else 30)
        return not (lists_documents or holds_prose or is_pagination(page, region))
    if kind in (Kind.RELATED, Kind.BANNER):
        is_box = size.links > 0 or kind is Kind.BANNER
        return is_box and not (size.files and kind is Kind.RELATED) and not speaks_of_the_act(page, region)
    if kind is Kind.NOTICE and region.tag != "noscript":
        return not in_content or size.prose < 500
    if kind is Kind.METER:
        return not (region.tag in ("td", "th") or (region.parent and region.parent.tag == "td" and region.inline))
    return not (in_content and size.files and size.files == size.links)


def _is_frame(page: Page, region: Region, kind: Kind, size: Size, in_content: bool) -> bool:
    """The site's header, footer or sidebar, as opposed to those of an article, a card or a table."""
    if region.inline or region.tag in ("tr", "th") or region.heading_level or is_pagination(page, region):
        return False
    if site_links(page, region) > 1 and size.is_mostly_links and not size.files:
        return True
    if speaks_of_the_act(page, region, title_counts=kind is Kind.HEADER):
        return False
    if kind is Kind.SIDEBAR:
        return size.files * 2 <= size.links and (size.is_mostly_links or not in_content)
    return not in_content


def _is_inside_sentence(page: Page, region: Region) -> bool:
    before = "".join(page.pieces[max(region.start - 40, 0) : region.start]).rpartition(BREAK)[2].strip()
    after = "".join(page.pieces[region.end : region.end + 40]).partition(BREAK)[0].strip()
    return (
        len(before) + len(after) > 80 or bool(_PROVISION.match(before)) or before[-1:].islower() or after[:1].islower()
    )


def _holding_the_content(page: Page, suspects: list[_Suspect]) -> set[Region]:
    """When little else would be left, the page's content is in one of the suspects."""
    whole = page.size(page.root)
    if whole.provisions:
        return set()
    outermost = [suspect.size for suspect in suspects if not suspect.around]
    left = Size._make(total - sum(parts) for total, *parts in zip(whole, *outermost, strict=True))
    mains = [region for region in page.regions if region.kind in (Kind.MAIN, Kind.CONTENT)][:20]
    candidates = [
        suspect
        for suspect in suspects
        if suspect.kind not in (Kind.WIDGET, Kind.METER)
        and (not mains or any(main.holds(suspect.region) for main in mains))
    ]
    holders = [suspect for suspect in candidates if _outweighs(page, suspect, left)]
    if not holders and not left.documents and _is_only_titles(page, suspects, left):
        holders = _last_resort(page, candidates, left)
    spared: set[Region] = set()
    enclosing: _Suspect | None
    for enclosing in holders:
        while enclosing and enclosing.region not in spared:
            spared.add(enclosing.region)
            enclosing = enclosing.around
    return spared


def _outweighs(page: Page, suspect: _Suspect, left: Size) -> bool:
    kind, prose = suspect.kind, suspect.own_prose
    if is_the_index(page, suspect.region, left):
        return kind not in (Kind.BANNER, Kind.RELATED) or left.characters < 40
    if kind is Kind.MENU or (left.documents and prose < 600):
        return False
    if kind in (Kind.NOTICE, Kind.FOOTER):
        return prose > max(600 if kind is Kind.NOTICE or left.characters > 20 else 200, 5 * left.characters)
    if kind in (Kind.BANNER, Kind.RELATED):
        return prose > max(200, 3 * left.characters)
    return prose > max(100, left.characters)


def _is_only_titles(page: Page, suspects: list[_Suspect], left: Size) -> bool:
    if left.prose > 100:
        return False
    headings = [region for region in page.regions if region.heading_level][:50]
    kept = [region for region in headings if not any(suspect.region.holds(region) for suspect in suspects)]
    return left.prose <= sum(page.size(region).prose for region in kept)


def _last_resort(page: Page, candidates: list[_Suspect], left: Size) -> list[_Suspect]:
    """A page must not read as empty, or as a bare title, while a list or a sentence of its own is thrown away."""
    menus = [suspect for suspect in candidates if suspect.kind in (Kind.MENU, Kind.SIDEBAR) and suspect.size.links]
    lists = [suspect for suspect in menus if not site_links(page, suspect.region)]
    if lists and (not left.links or site_links(page, page.root) > 1):
        return lists
    texts = [suspect for suspect in candidates if suspect.region.tag != "noscript" and suspect.own_prose]
    return [max(texts, key=lambda suspect: suspect.own_prose)] if texts and not left.characters else []
