"""Web pages: from bytes to the paragraphs and links of the content, and to what is set aside from it."""

from operator import itemgetter

from ingestion.reading.decoding import decode
from ingestion.reading.html.appearance import appearance_of
from ingestion.reading.html.aside import aside_of
from ingestion.reading.html.blocks import blocks_of, mark_struck
from ingestion.reading.html.choosing import chosen_part
from ingestion.reading.html.flattening import flatten
from ingestion.reading.html.forms import set_forms_aside
from ingestion.reading.html.layout import set_unnamed_regions_aside
from ingestion.reading.html.links import Addresses
from ingestion.reading.html.lists import find_lists, order_of
from ingestion.reading.html.mail import reveal_addresses
from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.masking import confirmed_masked_sha256
from ingestion.reading.html.named_regions import set_named_regions_aside
from ingestion.reading.html.page import ASIDE, Page
from ingestion.reading.html.pagers import find_pagers
from ingestion.reading.html.paragraph_runs import build_with_runs_merged
from ingestion.reading.html.selectors import Paths, Selectors
from ingestion.reading.html.styling import STYLED_TAGS, apply_styles
from ingestion.reading.html.traits import traits_of
from ingestion.reading.html.tree import FOLDED_TAGS, by_tag, parse, repaired, unfold
from ingestion.reading.model import STRUCK_REGION, Aside, Block, Content, Link, Rules
from ingestion.reading.spacing import single_spaced, tidy

_TELLING_TAGS = ("base", "meta", "link", "script", "form")  # not shown, but links and traits depend on them
_LOOKED_AT = ("title", "input", *STYLED_TAGS, *_TELLING_TAGS)
_SHELL = 60  # characters; on a page that scripts have yet to fill, a logo's alt text must not pass for content


def read_html(data: bytes, url: str, content_type: str, rules: Rules) -> Content:
    markup, charset = decode(data, rules.charset, content_type)
    has_selectors = bool(rules.include_selector or rules.exclude_selector or rules.content_selector)
    root = parse(markup) if has_selectors else build_with_runs_merged(repaired(markup))
    tags = by_tag(root, *_LOOKED_AT, *FOLDED_TAGS)
    if unfold(tags):
        tags = by_tag(root, *_LOOKED_AT)
    content = Content([], next((tidy(element.text or "") for element in tags["title"]), ""), charset=charset)
    reveal_addresses(root, tags, markup)
    hidden = apply_styles(root, tags)
    paths = Paths(root)
    selection = chosen_part(root, rules, paths)
    stream = flatten(selection)
    if not has_selectors:  # a selector may pick the text of a script, or depend on a field's value
        content.masked_sha256 = confirmed_masked_sha256(data, tags, [content.title, *stream])
    page = Page(stream)
    page.selector_of = Selectors(page, selection, paths).of
    if rules.exclude_selector:  # it took elements out of the tree
        tags = by_tag(root, "style", *_TELLING_TAGS)
    if has_selectors:
        tags |= by_tag(selection, "table")
    whole_text = page.short_text(page.root)
    pagers = find_pagers(page, tags)
    page.set_aside(pagers.regions)
    is_chosen = bool(rules.include_selector.strip())
    set_named_regions_aside(page, keep_layout=is_chosen)
    if not is_chosen:
        set_unnamed_regions_aside(page)
    content.traits = traits_of(page, tags, whole_text)  # a login form is set aside next
    set_forms_aside(page)
    page.embedded.write_into(page, with_symbols=not tags["script"] or page.size(page.root).characters > _SHELL)
    addresses = Addresses(tags, url, charset)
    content.pages = addresses.pages(pagers.links)
    _fill(content, page, addresses, {target.at for target in pagers.links}, addresses.refreshes(tags))
    if is_chosen and not (content.blocks or page.aside):  # a stamp, such as the date of the last update, was chosen
        content.blocks = list(map(Block, whole_text.splitlines()))
    content.appearance = appearance_of(page, selection, tags, hidden, content.blocks)
    page.release()
    return content


def fragment_text(markup: str) -> str:
    return single_spaced("".join(flatten(parse(markup))[::2]).replace(BREAK, " ")).strip()


def _fill(content: Content, page: Page, addresses: Addresses, in_pagers: set[int], refreshes: list[Link]) -> None:
    links: list[tuple[int, Link]] = []
    aside_links: list[tuple[int, Link]] = []
    for target in sorted(page.targets + page.embedded.options, key=itemgetter(0)):
        if target.at not in in_pagers and (link := addresses.link(target)):
            # The labels of a jump menu are set aside, and its links have the rank of what is around it.
            is_aside = page.ranks[target.at - (target.at in page.embedded.values)] == ASIDE
            (aside_links if is_aside else links).append((target.at, link))
    links += [(page.root.end, link) for link in refreshes]
    mark_struck(page)
    content.blocks, block_at = blocks_of(page)
    content.links = list(dict.fromkeys([link for _, link in links]))
    content.aside_links = list(dict.fromkeys([link for _, link in aside_links if not link.is_image]))
    content.aside = aside_of(page, aside_links)
    if listings := find_lists(page):
        content.unordered_fingerprint, orders = order_of(page, listings, content.blocks, block_at, links)
        content.aside += orders
    if page.strikes:
        content.aside += [Aside(STRUCK_REGION, block.text) for block in content.blocks if not block.in_force]
