"""Sets aside the menus, headers and boxes that the markup names as such. Inside the content a name is never enough."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum, auto

from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.names import Kind
from ingestion.reading.html.page import Page, Region, Size
from ingestion.reading.html.shapes import (
    SITE_SIGNATURE,
    describes_a_record,
    holds_a_sentence,
    holds_frame,
    holds_the_title,
    is_the_index,
    is_value,
    lists_acts,
    offers_documents,
    own_lines,
    site_links,
    speaks_of_the_act,
    states_a_fact,
)
from ingestion.reading.html.stamps import is_meter
from ingestion.reading.wording import PROVISION_START

_FRAME = (Kind.HEADER, Kind.FOOTER, Kind.SIDEBAR)
_LANDMARKS = (Kind.MAIN, Kind.CONTENT, Kind.ARTICLE)
_JUDGED_ELSEWHERE = (Kind.PAGINATION, Kind.CALENDAR, Kind.FILTER)
_SMALL = (Kind.TOOL, Kind.WIDGET, Kind.METER)
# The most prose that a thing of each kind holds. With more, the name is a coincidence.
_MOST_PROSE = {Kind.METER: 80, Kind.TOOL: 400, Kind.WIDGET: 400, Kind.BANNER: 1000, Kind.MENU: 1500, Kind.RELATED: 2500}
_PARAGRAPH = 100  # characters
_LONG_MENU = 15  # links
_PROVISION = re.compile(PROVISION_START)
_ABOUT_THE_BROWSER = re.compile(r"cookie|javascript|privacidade|navega", re.IGNORECASE)
_WIDGET_LINE = re.compile(
    r"^[\W\d]*$|^\W*\w\W*$|compartilh|shar(?:e|ing)\b|face(?:book)?\b|twit|tweet|whats|linkedin|instagram|youtube|telegram"
    r"|e-?mail|imprim|enviar|copiar|curtir|recomendar|siga|redes sociais|contraste|fonte|libras|newsletter|\d ?[°º]C?\b"
    r"|^acessibilidade$|^ir para",
    re.IGNORECASE,
)
_SITE_HEADER = re.compile(
    r"(?:^| )(?:(?:site|main|top|global|portal|div)[_-]?)?(?:header|cabecalho|topo|masthead|top-?bar)"
    r"(?:[_-]?(?:site|portal|main|top|bottom|principal|wrap(?:per)?|container|inner|area|bar|logo|mobile|\d+))?(?: |$)",
    re.IGNORECASE,
)


class _Place(IntEnum):
    OUTSIDE = auto()
    BESIDE = auto()  # inside the main content, but before its title or in a column of its own
    AFTER = auto()  # straight after a heading or a paragraph of the text
    AMID = auto()  # with text on both sides


@dataclass(slots=True)
class _Candidate:
    region: Region
    kind: Kind
    size: Size
    own_prose: int  # not counting candidates nested in it
    around: "_Candidate | None"


def set_named_regions_aside(page: Page, *, keep_layout: bool = False) -> None:
    candidates = _candidates(page, with_inner=keep_layout)
    spared: set[Region] = set()
    if keep_layout:
        candidates = [candidate for candidate in candidates if candidate.kind not in (*_FRAME, Kind.MENU)]
    if _may_hold_the_content(page, candidates):
        candidates = candidates if keep_layout else _candidates(page, with_inner=True)
        spared = _holding_the_content(page, candidates)
    page.set_aside(candidate.region for candidate in candidates if candidate.region not in spared)


def _candidates(page: Page, *, with_inner: bool) -> list[_Candidate]:
    kinds = {region: region.kind for region in page.regions if region.kind and region.kind not in _JUDGED_ELSEWHERE}
    repeats = Counter((region.tag, region.classes) for region, kind in kinds.items() if kind in _FRAME)
    needed = _around_content(page, kinds)
    candidates: list[_Candidate] = []
    open_candidates: list[_Candidate] = []
    content_end = 0
    frame_end = 0
    for region, kind in kinds.items():
        if not with_inner and candidates and region.start < candidates[-1].region.end:
            continue
        size = page.size(region)
        if kind in _LANDMARKS:
            # A wrapper called "main" that spans the whole page says nothing about what is inside it.
            if kind in (Kind.MAIN, Kind.ARTICLE) or size.characters < page.size(page.root).characters:
                content_end = max(content_end, region.end)
            continue
        while open_candidates and not open_candidates[-1].region.holds(region):
            open_candidates.pop()
        around = open_candidates[-1] if open_candidates else None
        if region in needed or size.provisions or size.prose > _MOST_PROSE.get(kind, size.prose):
            continue
        if is_value(page, region) or (region.inline and _is_inside_sentence(page, region)):
            continue
        place = _place(page, region, is_enclosed=region.start < content_end)
        if kind in _FRAME and bool(region.classes or not region.id) and repeats[region.tag, region.classes] > 2:
            place = max(place, _Place.BESIDE)  # it is the header or footer of a card
        if frame_end and not around and _belongs_to_the_page(page, region, frame_end):
            place = max(place, _Place.BESIDE)
        if not _fits_its_name(page, region, kind, size, place):
            continue
        if around:
            around.own_prose -= size.prose
        frame_end = region.end if kind in (Kind.HEADER, Kind.MENU) else frame_end
        candidates.append(_Candidate(region, kind, size, size.prose, around))
        open_candidates.append(candidates[-1])
    return candidates


def _belongs_to_the_page(page: Page, region: Region, frame_end: int) -> bool:
    """Whether a region below the site's header and menus, which end at `frame_end`, heads or closes the page's text."""
    size = page.size(region)
    if size.prose <= size.linked or size.links > 2 or size.controls:
        return False
    if region.kind is Kind.BANNER:
        return holds_the_title(page, region)
    names = f"{region.id} {region.classes}"
    if region.kind is Kind.HEADER and names != " " and not _SITE_HEADER.search(names):
        return True  # "page-header", "cabecalho-processo"
    box = region.parent
    is_in_a_box = box is not None and box.start >= frame_end and page.size(box).prose > size.prose + _PARAGRAPH
    opens_with_header = is_in_a_box and box is not None and box.children[0].kind is Kind.HEADER
    return opens_with_header and region.tag == "div" and region.kind in (Kind.HEADER, Kind.FOOTER) and not size.links


def _around_content(page: Page, kinds: dict[Region, Kind]) -> set[Region]:
    """The regions around the declared main content. They stay whatever their name: an end tag may be missing."""
    around: set[Region] = set()
    half = page.size(page.root).prose / 2
    for region, kind in kinds.items():
        if kind is Kind.MAIN or (kind in _LANDMARKS and page.size(region).prose > half):
            parent = region.parent
            while parent and parent not in around:
                around.add(parent)
                parent = parent.parent
    return around


def _place(page: Page, region: Region, *, is_enclosed: bool) -> _Place:
    if page.is_amid_provisions(region):
        return _Place.AMID
    apart = _Place.BESIDE if is_enclosed else _Place.OUTSIDE
    named, characters = region.kind, page.size(region).characters
    while region.parent and not region.parent.kind and page.size(region.parent).characters == characters:
        region = region.parent
    parent = region.parent
    if not parent or parent.inline or (parent.kind and parent.kind not in _LANDMARKS):
        return apart
    at = bisect_left(parent.children, region.start, key=lambda child: child.start)
    previous = parent.children[at - 1] if at else None
    has_text_after = _is_text_after(page, parent, at)
    size = page.size(region)
    is_under_paragraph = page.size_between(previous.end if previous else parent.start, region.start).prose > 0 or bool(
        previous and previous.tag == "p" and not previous.kind
    )
    if is_under_paragraph or (previous and previous.heading_level):
        # With no declared content, a footer or a menu under the last paragraph is just where the site's would be.
        ends_the_page = is_under_paragraph and (parent is page.root or named in (*_FRAME, Kind.MENU))
        return _Place.AMID if has_text_after else apart if ends_the_page and not is_enclosed else _Place.AFTER
    is_between = has_text_after and previous and not previous.kind and page.size(previous).prose > _PARAGRAPH
    return _Place.AMID if is_between and (is_enclosed or (size.prose > size.linked and named not in _FRAME)) else apart


def _is_text_after(page: Page, parent: Region, at: int) -> bool:
    """Whether a paragraph follows the child at `at`, before any other named region does."""
    following = next((child for child in parent.children[at + 1 : at + 6] if child.kind), None)
    end = following.start if following and following.kind not in _LANDMARKS else parent.end
    return at < len(parent.children) and page.size_between(parent.children[at].end, end).prose > _PARAGRAPH // 2


def _fits_its_name(page: Page, region: Region, kind: Kind, size: Size, place: _Place) -> bool:
    """Whether what the region holds confirms what its name suggests."""
    is_inside = place > _Place.OUTSIDE
    holds_files = size.files > 0 and size.files == size.links
    is_jump_menu = (is_inside or kind is Kind.MENU) and not size.links and offers_documents(page, region)
    if is_jump_menu or (is_inside and holds_files and size.linked):
        return False
    if kind in _FRAME:
        return _is_frame(page, region, kind, size, place)
    if kind is Kind.MENU:
        return _is_menu(page, region, size, place)
    if kind is Kind.DIALOG:
        return not (region.inline or size.files) and (not is_inside or _acts_as_a_dialog(page, region))
    if kind is Kind.BANNER:
        has_only_pictures = not size.characters and not holds_files and not holds_frame(page, region)
        return has_only_pictures if is_inside else not speaks_of_the_act(page, region)
    if kind is Kind.RELATED:
        is_teasers = size.links > 0 and not size.files and not lists_acts(page, region)
        return is_teasers and not speaks_of_the_act(page, region)
    if kind is Kind.METER and (region.tag in ("td", "th") or (region.parent and region.parent.tag == "td")):
        return False
    return not is_inside or (not holds_files and _is_widget(page, region, kind))


def _acts_as_a_dialog(page: Page, region: Region) -> bool:
    """Whether it behaves as a dialog. The name is not enough: in Portuguese a "modal" is also a means of transport."""
    if region.tag == "dialog" or "dialog" in region.role or "fade" in region.classes or page.size(region).controls:
        return True
    return any(each.tag == "button" or (each is not region and each.kind is Kind.DIALOG) for each in region.walk())


def _is_widget(page: Page, region: Region, kind: Kind) -> bool:
    text = page.short_text(region, 4000)
    if not text:
        return not page.size(region).characters
    if kind is Kind.METER:
        return is_meter(text)
    if kind is Kind.NOTICE:
        return bool(_ABOUT_THE_BROWSER.search(text)) and len(text) < 1000 and not states_a_fact(text)
    own = "\n".join(own_lines(page, region))
    if kind is Kind.TOOL:
        return page.size(region).links > 1 or not (holds_a_sentence(own) or states_a_fact(own))
    is_worded = all(map(_WIDGET_LINE.search, text.split("\n"))) and not holds_a_sentence(own)
    return (is_worded or page.size(region).controls > 0) and not states_a_fact(own) and "%" not in own


def _is_menu(page: Page, region: Region, size: Size, place: _Place) -> bool:
    lists_documents = size.documents * 2 > size.links and (place > _Place.OUTSIDE or size.files * 2 > size.links)
    if lists_documents or size.prose > max(size.linked, 100 if size.links else 30):
        return False
    if place is _Place.OUTSIDE or site_links(page, region) > 1:
        return True
    links = page.links_in(region)
    if links and all(link.href.startswith("#") for link in links):
        return place is not _Place.AMID or region.tag == "nav"  # tabs, or the page's own table of contents
    is_navigation = region.tag == "nav" or region.role == "navigation"
    if place is _Place.BESIDE:
        return size.is_mostly_links and (is_navigation or size.links > 4)
    return is_navigation and place is _Place.AFTER and size.links > _LONG_MENU


def _is_frame(page: Page, region: Region, kind: Kind, size: Size, place: _Place) -> bool:
    """The site's header, footer or sidebar, as opposed to those of an article, a card, a record or a table."""
    if region.inline or region.tag in ("tr", "th") or region.heading_level:
        return False
    if size.is_mostly_links and not size.files and site_links(page, region) > 1:
        return True
    if speaks_of_the_act(page, region, title_counts=kind is Kind.HEADER):
        return False
    if kind is Kind.HEADER:
        holds_banner = any(child.kind in (Kind.BANNER, Kind.MENU) for child in region.children)
        return place is _Place.OUTSIDE and (holds_banner or not describes_a_record(page, region))
    if kind is Kind.FOOTER:
        is_signed = place is not _Place.AMID and SITE_SIGNATURE.search(page.short_text(region))
        return place is _Place.OUTSIDE or bool(is_signed)
    if size.files * 2 > size.links or place is _Place.AMID:
        return False
    return place is _Place.OUTSIDE or (size.is_mostly_links and not lists_acts(page, region))


def _is_inside_sentence(page: Page, region: Region) -> bool:
    before = "".join(page.pieces[max(region.start - 40, 0) : region.start]).rpartition(BREAK)[2].strip()
    after = "".join(page.pieces[region.end : region.end + 40]).partition(BREAK)[0].strip()
    return (
        len(before) + len(after) > 80
        or bool(_PROVISION.match(before))
        or before[-1:].islower()
        or (before.endswith((":", "$")) and region.kind is Kind.METER)
        or after[:1].islower()
        or after.startswith("%")
    )


def _left(page: Page, candidates: list[_Candidate]) -> Size:
    outermost = [candidate.size for candidate in candidates if not candidate.around]
    return Size._make(total - sum(parts) for total, *parts in zip(page.size(page.root), *outermost, strict=True))


def _may_hold_the_content(page: Page, candidates: list[_Candidate]) -> bool:
    if page.size(page.root).provisions:
        return False
    left = _left(page, candidates)
    return (left.prose < 600 and not left.documents) or any(each.size.prose > left.characters for each in candidates)


def _holding_the_content(page: Page, candidates: list[_Candidate]) -> set[Region]:
    """The candidates that must stay, because without them the page would have almost no content."""
    left = _left(page, candidates)
    mains = [region for region in page.regions if region.kind in (Kind.MAIN, Kind.CONTENT)][:20]
    candidates = [
        candidate
        for candidate in candidates
        if candidate.kind not in _SMALL and (not mains or any(main.holds(candidate.region) for main in mains))
    ]
    holders = [candidate for candidate in candidates if _outweighs(page, candidate, left)]
    if not holders and not left.documents and _is_only_titles(page, candidates, left):
        holders = _last_resort(page, candidates, left)
    spared: set[Region] = set()
    enclosing: _Candidate | None
    for enclosing in holders:
        while enclosing and enclosing.region not in spared:
            spared.add(enclosing.region)
            enclosing = enclosing.around
    return spared


def _outweighs(page: Page, candidate: _Candidate, left: Size) -> bool:
    kind, prose = candidate.kind, candidate.own_prose
    if is_the_index(page, candidate.region, left):
        return kind not in (Kind.BANNER, Kind.RELATED) or left.characters < 40
    if kind is Kind.MENU or (left.documents and prose < 600):
        return False
    if kind is Kind.DIALOG:
        return prose > 200 and left.characters < 20
    if kind in (Kind.NOTICE, Kind.FOOTER):
        return prose > max(600 if kind is Kind.NOTICE or left.characters > 20 else 200, 5 * left.characters)
    if kind in (Kind.BANNER, Kind.RELATED):
        return prose > max(200, 3 * left.characters)
    return prose > max(100, left.characters)


def _is_only_titles(page: Page, candidates: list[_Candidate], left: Size) -> bool:
    if left.prose > 100:
        return False
    headings = [region for region in page.regions if region.heading_level][:50]
    kept = [region for region in headings if not any(candidate.region.holds(region) for candidate in candidates)]
    return left.prose <= sum(page.size(region).prose for region in kept)


def _last_resort(page: Page, candidates: list[_Candidate], left: Size) -> list[_Candidate]:
    """The regions to keep so that a page with a list or a sentence of its own never reads as empty or as a title."""
    menus = [
        candidate for candidate in candidates if candidate.kind in (Kind.MENU, Kind.SIDEBAR) and candidate.size.links
    ]
    lists = [candidate for candidate in menus if not site_links(page, candidate.region)]
    if lists and (not left.links or site_links(page, page.root) > 1):
        return lists
    texts = [candidate for candidate in candidates if candidate.region.tag != "noscript" and candidate.own_prose]
    texts = [candidate for candidate in texts if candidate.kind is not Kind.DIALOG] or texts
    return [max(texts, key=lambda candidate: candidate.own_prose)] if texts and not left.characters else []
