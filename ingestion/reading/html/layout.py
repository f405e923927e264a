"""Sets aside menus and boxes that have no telling name, by their shape and their position around the content."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from operator import attrgetter

from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.names import Kind
from ingestion.reading.html.page import ASIDE, Page, Region, Size
from ingestion.reading.html.shapes import (
    SITE_SIGNATURE,
    describes_a_record,
    holds_a_sentence,
    holds_frame,
    holds_the_title,
    is_the_index,
    links_home,
    lists_acts,
    site_links,
    speaks_of_the_act,
)
from ingestion.reading.html.stamps import is_clock, names_event, ticks
from ingestion.reading.wording import ACT_TITLE, ARTICLE_START, states_terms

SHORT = 250  # characters of prose: a slogan, an address, a banner

_BOX_HEADING = re.compile(
    r"(?:(?:leia|veja|confira) (?:tamb[ée]m|mais)|(?:\w+ )?(?:relacionad[oa]s?|mais (?:lid|acessad"
    r"|vist)[oa]s)(?: d\w \w+)?"
    r"|(?:[úu]ltim[oa]s|outr[oa]s|mais) (?:not[íi]cias|posts|postagens)|(?:not[íi]cias|posts|postagens) recentes"
    r"|(?:voc[êe] |isso |isto )?(?:tamb[ée]m )?pode (?:gostar|(?:[st]e |lhe )?interessar).{0,12}"
    r"|\w+ para voc[êe]|em alta|compartilh[ea].{0,20}"
    r"|siga-nos.{0,20}|related \w+|see also|read more|most (?:read|popular)|share(?: this)?)\W*",
    re.IGNORECASE,
)
# Elsewhere these may head the page's own list; beside a law they cannot.
_BOX_HEADING_BESIDE_LAW = re.compile(r"(?:not[íi]cias|(?:em )?destaques?)\W*", re.IGNORECASE)
_COOKIE_CONSENT = re.compile(
    r"\b(?:(?:utiliza|usa|armazena|coleta|emprega)(?:mos)?|uses?|uso de)\b.{0,30}cookies"
    r"|cookies.{0,60}(?:experi[êe]n|navega)|\b(?:sua|your) privac",
    re.IGNORECASE,
)
_ACCEPTS = re.compile(
    r"\b(?:aceit[aoe]|concord[ao]|entendi|ciente|prosseguir|continuar|ok\b|fechar$|accept|agree)",
    re.IGNORECASE | re.MULTILINE,
)
_ARTICLE = re.compile(ARTICLE_START)
_ADDRESS = re.compile(r"©|\bCEP\b|\b\d{5}-\d{3}\b")
_WARNING_NAME = re.compile(r"ementa|status|situacao|vigencia", re.IGNORECASE)
_HOUR = re.compile(r"\d(?:h|:\d)")
_COLUMN = re.compile(r"\b(?:col|column|coluna|span\d|left|right|esquerda|direita)", re.IGNORECASE)
_COLUMN_LINKS = 4
_DIGIT = re.compile(r"\d")


def set_unnamed_regions_aside(page: Page) -> None:
    main = _declared_main(page)
    if main:
        page.set_aside(part for part, _ in _surroundings(page, main) if not _may_be_content(page, part, main))
    page.set_aside(_boxes(page))
    menus = list(_site_menus(page, main))
    page.set_aside(menus)
    page.set_aside([*_opening_dates(page, main), *_side_columns(page, main or page.root)])
    if not main:
        page.set_aside(_parts_around_content(page, menus))


def _opening_dates(page: Page, main: Region | None) -> Iterator[Region]:
    """Today's date, in an element of its own above the title. In the main content, one with an hour is an event's."""
    for region in page.regions:
        if region.heading_level or page.size_between(0, region.start).prose > 30:
            return
        if page.size(region).characters < 100 and page.size_between(region.end, -1).characters:
            text = page.short_text(region)
            is_event = names_event(page.line_before(region)) or (main and main.holds(region) and _HOUR.search(text))
            if is_clock(text) and not is_event and not page.line_before(region).endswith(":"):
                yield region


def _declared_main(page: Page) -> Region | None:
    kinds = [(region, region.kind) for region in page.regions if region.kind and not region.inline]
    mains = [region for region, kind in kinds if kind is Kind.MAIN and page.size(region).characters]
    if mains:
        return mains[0] if mains[0].holds(mains[-1]) else None
    whole = page.size(page.root)
    named = [region for region, kind in kinds if kind is Kind.CONTENT]
    best = max(named, key=lambda region: _weight(page.size(region)), default=None)
    if not best or _weight(page.size(best)) * 2 <= _weight(whole):
        return None
    # A wrapper around the site's header and menus too is not the main content, whatever it is called.
    return best if page.size(best).characters < whole.characters or page.ranks.find(ASIDE, 0, best.start) >= 0 else None


def _weight(size: Size) -> int:
    """How much of a document a region seems to hold; menus weigh nothing."""
    return size.prose + 80 * size.documents + 1000 * size.provisions


def _surroundings(page: Page, region: Region) -> Iterator[tuple[Region, Size]]:
    """The largest parts of the page that lie wholly outside the region."""
    while region.parent:
        for part in page.parts(region.parent):
            if part is not region and not part.holds(region) and part.start < part.end:
                size = page.size(part)
                if size.characters or part.end - part.start > 1:
                    yield part, size
        region = region.parent


def _may_be_content(page: Page, part: Region, main: Region) -> bool:
    size = page.size(part)
    inside = page.size(main)
    most_prose = max(SHORT, inside.prose // 2) if main.kind is Kind.MAIN else SHORT
    is_under_the_menus = size.links < 3 and size.prose > 0 and page.ranks.find(ASIDE, 0, part.start) >= 0
    if is_under_the_menus and part.end <= main.start and holds_the_title(page, part):
        return True
    return part.tag == "h1" or size.prose > most_prose or is_the_index(page, part, inside) or _is_protected(page, part)


def _is_protected(page: Page, part: Region) -> bool:
    size = page.size(part)
    if size.provisions or size.files * 2 > size.links or (size.links and holds_frame(page, part)):
        return True
    if part.tag == "table" and len(part.children) > 1 and not size.links:
        return True
    is_warning = bool(_WARNING_NAME.search(f"{part.id} {part.classes} {part.role}"))
    return size.characters > 0 and (
        is_warning or speaks_of_the_act(page, part, title_counts=size.links < 2) or describes_a_record(page, part)
    )


def _boxes(page: Page) -> Iterator[Region]:
    """Cookie notices, a law's table of contents, and lists of links under "Leia também" and the like."""
    whole = page.size(page.root)
    taken = len(page.pieces)
    for region in reversed(page.regions) if whole.provisions or _mentions_cookies("".join(page.pieces)) else ():
        if region.inline or region.end > taken:
            continue
        size = page.size(region)
        if size.provisions or size.characters == whole.characters:
            continue
        is_notice = 0 < size.prose < 700 and _is_cookie_notice(page, region)
        if is_notice or (whole.provisions and _is_table_of_contents(page, region, size)):
            taken = region.start
            yield region
    lines = "".join(page.pieces).split(BREAK) if whole.links else ()
    if not any(map(_may_head_a_box, {line for line in lines if 1 < len(line) < 70})):
        return
    for parent in (page.root, *page.regions):
        if not parent.inline and page.size(parent).links:
            yield from _headed_boxes(page, parent, whole)


@lru_cache(maxsize=4096)
def _may_head_a_box(line: str) -> bool:
    line = " ".join(line.split())
    return bool(_BOX_HEADING.fullmatch(line) or _BOX_HEADING_BESIDE_LAW.fullmatch(line))


def _mentions_cookies(text: str) -> bool:
    return "ookie" in text or "rivac" in text


def _is_cookie_notice(page: Page, region: Region) -> bool:
    text = page.short_text(region) if _mentions_cookies(page.opening(region)) else ""
    if not text or text.count("\n") >= 8 or states_terms(text):
        return False
    return bool(_COOKIE_CONSENT.search(text) and _ACCEPTS.search(text if "ookie" in text else text[-12:]))


def _is_table_of_contents(page: Page, region: Region, size: Size) -> bool:
    """Links to the page's own articles would read as a second copy of each."""
    if size.links < 3 or size.prose > 30:
        return False
    links = page.links_in(region)
    is_internal = all(link.href.startswith("#") for link in links)
    return is_internal and sum(bool(_ARTICLE.match(link.text)) for link in links) * 2 > len(links)


def _headed_boxes(page: Page, parent: Region, whole: Size) -> Iterator[Region]:
    boxes = [(parent, parent)]
    if parent.children:
        parts = [(part, size) for part in page.parts(parent) if (size := page.size(part)).characters]
        boxes += [
            (Region(first.start, second.end, children=[first, second]), first)
            for (first, heading), (second, body) in pairwise(parts)
            if not (heading.provisions or body.provisions)
        ]
    for box, opening in boxes:
        size = page.size(box)
        if not size.links or size.provisions or size.files or opening.tag == "h1":
            continue
        is_minor = (
            whole.provisions or whole.prose - size.prose > max(size.prose, 100) or whole.documents > 3 * size.links
        )
        if is_minor and size.prose < (size.linked if opening is not parent else 3 * size.linked) + 30:
            heading = page.short_text(opening).partition("\n")[0]
            is_box = _BOX_HEADING.fullmatch(heading) or (
                whole.provisions and _BOX_HEADING_BESIDE_LAW.fullmatch(heading)
            )
            if is_box and not (lists_acts(page, box) or speaks_of_the_act(page, box)):
                yield box


def _site_menus(page: Page, main: Region | None) -> Iterator[Region]:
    """The innermost groups of short links that lead where every site's menu does."""
    whole = page.size(page.root)
    taken = len(page.pieces)
    for region in reversed(page.regions):
        size = page.size(region)
        if region.end > taken or not _is_menu_shaped(size) or size.characters == whole.characters:
            continue
        in_main = main is not None and main.holds(region)
        if site_links(page, region) > 1 and (not in_main or links_home(page, region)):
            taken = region.start
            yield region


def _is_menu_shaped(size: Size) -> bool:
    return size.links > 1 and size.is_mostly_links and size.documents * 4 <= size.links and not size.provisions


def _is_large_menu(size: Size) -> bool:
    """Portals repeat their whole map on every page, with group titles and a few long labels."""
    return size.links >= 20 and size.linked > size.prose and size.documents * 3 < size.links and not size.provisions


def _side_columns(page: Page, main: Region) -> Iterator[Region]:
    """Lists of links that stand before, or in a column beside, the block that holds both the title and the text."""
    if page.size(main).links < _COLUMN_LINKS:
        return
    core = _core(page, main)
    while core is not main and core.parent and not _opens_with_heading(page, core):
        core = core.parent
    if core is main or _weight(page.size(core)) < SHORT:
        return
    for part, size in _surroundings(page, core):
        is_links = size.links >= _COLUMN_LINKS and size.linked > 2 * size.prose and not size.files
        is_beside = part.end <= core.start or part.tag == "td" or _COLUMN.search(f"{part.id} {part.classes}")
        if is_links and is_beside and main.holds(part) and not (lists_acts(page, part) or _is_protected(page, part)):
            yield part


def _opens_with_heading(page: Page, region: Region) -> bool:
    at = bisect_left(page.regions, region.start, key=attrgetter("start"))
    heading = next((each for each in page.regions[at : at + 30] if 0 < each.heading_level <= 2), None)
    return heading is not None and region.holds(heading) and page.size_between(region.start, heading.start).prose < 100


def _core(page: Page, core: Region) -> Region:
    """The innermost block that holds all the provisions, or most of the page's weight."""
    whole = page.size(core)
    while True:
        for child in core.children:
            size = page.size(child)
            holds_most = size.provisions == whole.provisions and _weight(size) > 0.6 * _weight(whole)
            if holds_most and not child.inline and child.tag not in ("p", "ul", "ol", "dl") and not _is_data(child):
                core = child
                break
        else:
            return core


def _is_data(region: Region) -> bool:
    return region.heading_level > 0 or (region.tag == "table" and len(region.children) > 4)


def _parts_around_content(page: Page, menus: list[Region]) -> Iterator[Region]:
    """Short parts around the content that look like the site's own, or stand before the document's title."""
    core = _core(page, page.root)
    is_law = page.size(core).provisions > 0
    opening = _opening(page, core)
    is_site = bool(page.aside)
    for part, size in chain(_surroundings(page, core), _margins(page, core)):
        is_beside_menu = any(part.holds(menu) for menu in menus[:50])
        if (
            (is_law or page.size(core).prose > SHORT)
            and _is_large_menu(size)
            and (is_beside_menu or site_links(page, part) > 1)
        ):
            yield part
        if not size.characters or size.prose > 3 * SHORT or _is_protected(page, part):
            continue
        text = page.short_text(part)
        is_last = is_site and bool(part.tag) and not page.size_between(part.end, -1).characters
        if is_last and not states_terms(text) and _ADDRESS.search(text):
            yield part
        if size.prose > SHORT:
            continue
        is_block = bool(part.tag) and not part.heading_level
        is_before = is_block and part.end <= opening
        is_menu = _is_menu_shaped(size) and size.links > 2
        is_signed = SITE_SIGNATURE.search(text) or (is_site and not size.documents and ticks(text))
        says_little = is_law or not (size.documents or _DIGIT.search(text) or holds_a_sentence(text))
        if (
            (is_clock(text) and (part.end <= core.start or ticks(text)) and not names_event(page.line_before(part)))
            or (is_block and is_signed and not states_terms(text))
            or (is_menu and (is_before or (is_law and (part.end <= core.start or site_links(page, part)))))
            or (says_little and (is_beside_menu or (is_before and is_site)))
        ):
            yield part


def _margins(page: Page, core: Region) -> Iterator[tuple[Region, Size]]:
    """Boxes before the first provision and after the last, on pages that put them beside a law."""
    if page.size(core).provisions:
        parts = [(part, page.size(part)) for part in page.parts(core)]
        legal = [at for at, (_, size) in enumerate(parts) if size.provisions]
        # Where the provisions are themselves <div>s, so are the law's other paragraphs.
        tags = {"div", "center", "section"} - {parts[at][0].tag for at in legal}
        yield from ((part, size) for part, size in parts[: legal[0]] + parts[legal[-1] + 1 :] if part.tag in tags)


def _opening(page: Page, core: Region) -> int:
    """The piece where the document's title stands, or 0 when it has none."""
    headings = [region for region in page.regions if 0 < region.heading_level <= 3 and page.size(region).characters]
    inner = next((heading for heading in headings if core.holds(heading)), None)
    is_law_title = (
        inner and ACT_TITLE.match(page.short_text(inner)) and not page.size(Region(0, inner.start)).provisions
    )
    titled = inner if is_law_title else _titled(page, core, headings)
    if not titled:
        return 0
    # A heading between the site's last menu or banner and the core is the title, and the core only a section.
    after = page.ranks.rfind(ASIDE, 0, titled.start)
    return min([titled.start, *(heading.start for heading in headings if heading.start > after)])


def _titled(page: Page, core: Region, headings: list[Region]) -> Region | None:
    """The innermost block, from the core outwards, that opens with a heading or with an act's title."""
    starts = {page.size(Region(0, heading.start)).characters for heading in headings}
    region = core
    while region.parent:
        opening = "".join(piece[:200] for piece in page.pieces[region.start : region.start + 30]).lstrip(" " + BREAK)
        if page.size(Region(0, region.start)).characters in starts or ACT_TITLE.match(opening):
            return region
        region = region.parent
    return None
