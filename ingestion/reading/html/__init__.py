"""Web pages: from bytes to the paragraphs and links of the main content."""

from typing import cast

from lxml import etree

from ingestion.reading.decoding import decode
from ingestion.reading.html.blocks import blocks_of
from ingestion.reading.html.chrome import drop_named_chrome
from ingestion.reading.html.flattening import flatten
from ingestion.reading.html.layout import drop_unnamed_chrome
from ingestion.reading.html.links import links_of
from ingestion.reading.html.marks import BREAK
from ingestion.reading.html.page import Page
from ingestion.reading.html.selectors import Selectors
from ingestion.reading.html.stamps import erase_stamps
from ingestion.reading.html.styling import STYLED_TAGS, apply_styles
from ingestion.reading.html.traits import traits_of
from ingestion.reading.html.tree import by_tag, parse
from ingestion.reading.model import Aside, Content, Rules, SelectorMissedError
from ingestion.reading.rules import compile_selector
from ingestion.reading.spacing import single_spaced, tidy

_TELLING_TAGS = ("base", "meta", "script", "form")  # not shown, but links and traits depend on them


def read_html(data: bytes, url: str, content_type: str, rules: Rules) -> Content:
    markup, charset = decode(data, rules.charset, content_type)
    root = parse(markup)
    tags = by_tag(root, "title", *STYLED_TAGS, *_TELLING_TAGS)
    title = next((tidy(element.text or "") for element in tags["title"]), "")
    apply_styles(root, tags)
    page = Page(flatten(_selected(root, rules)))
    if rules.include_selector or rules.exclude_selector:  # they took elements out of the tree
        tags = by_tag(root, *_TELLING_TAGS)
    selectors = Selectors(page, root)
    if chosen := set(_matches(root, rules.content_selector)):
        page.kept = [region for region in page.regions if selectors.element(region) in chosen]
    whole_text = page.short_text(page.root)
    is_chosen = bool(rules.include_selector.strip())
    drop_named_chrome(page, keep_layout=is_chosen)
    if not is_chosen:
        drop_unnamed_chrome(page)
    links = links_of(page, tags, url, charset)
    content = Content(blocks_of(page), title, links, charset, traits_of(page, tags, whole_text))
    for region, text in sorted(page.set_aside, key=lambda pair: pair[0].start):
        selector = selectors.of(region) or selectors.of(region.parent or region) or "body"
        lines = [line for raw in text.split(BREAK) if (line := " ".join(raw.split()))]
        erase_stamps(lines)
        content.aside += [Aside(selector, line) for line in lines if line]
    page.release()
    return content


def fragment_text(markup: str) -> str:
    """The words of a piece of HTML, on one line."""
    return single_spaced("".join(flatten(parse(markup))[::2]).replace(BREAK, " ")).strip()


def _selected(root: etree._Element, rules: Rules) -> etree._Element:
    included = _matches(root, rules.include_selector)
    if rules.include_selector.strip() and not included:
        raise SelectorMissedError(f"O seletor “{rules.include_selector}” não encontrou nada na página.")
    excluded = _matches(root, rules.exclude_selector)
    hidden = set(excluded)
    chosen = set(included)
    outermost = [
        element for element in included if not any(up in chosen or up in hidden for up in element.iterancestors())
    ]
    for element in excluded:
        element.clear(keep_tail=True)  # type: ignore[call-arg]
    if not included or root in chosen:
        return root
    selection = etree.Element("div")
    for element in outermost:
        element.tail = None
        for name in ("id", "class", "role"):  # the curator's choice is content, whatever it is called
            element.attrib.pop(name, "")
        etree.SubElement(selection, "div").append(element)
    return selection


def _matches(root: etree._Element, selector: str) -> list[etree._Element]:
    return cast(list[etree._Element], compile_selector(selector)(root)) if selector.strip() else []
