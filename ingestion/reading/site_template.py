"""The site's template: regions that its pages share, which are set aside although they read like content."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import cast

from lxml import etree

from ingestion.reading.decoding import decode
from ingestion.reading.erasing import links_left
from ingestion.reading.html.flattening import flatten
from ingestion.reading.html.page import Page
from ingestion.reading.html.selectors import Selectors
from ingestion.reading.html.tree import parse
from ingestion.reading.model import Aside, Block, Content, Rules
from ingestion.reading.normative import is_normative, within_a_norm
from ingestion.reading.selecting import compile_selector
from ingestion.reading.structure.prose import epigraph
from ingestion.reading.xpath_results import results_of

LEAST_CHARS = 25
MOST_CHARS = 3000
LEAST_SIBLINGS = 2
LEAST_SHARE = 0.75

_BOXES = ("div", "section", "aside", "header", "footer", "nav", "ul", "ol", "td", "center", "marquee")
_VISIBLE_TEXT = etree.XPath(".//text()[not(parent::script or parent::style)]", smart_strings=False)
_NAMED = re.compile(r"[.#][\w-]+$")
_RECORD_FIELD = re.compile(r"[^:.]{2,30}:(?: \S+){1,3}")


class Markup:
    """A page's elements, and the text of each with no spaces, which is how pages are compared here."""

    def __init__(self, data: bytes, content_type: str, rules: Rules) -> None:
        self._root = parse(decode(data, rules.charset, content_type)[0])

    def matches(self, selector: str) -> list[etree._Element]:
        found = results_of(compile_selector(selector), self._root)
        return [each for each in found if isinstance(each, etree._Element)]

    def text_at(self, selector: str) -> str:
        return "".join(map(_text_of, self.matches(selector)))

    def sample_at(self, selector: str) -> str:
        return " ".join(" ".join(_visible(self.matches(selector)[0])).split())

    @cached_property
    def boxes(self) -> dict[str, etree._Element]:
        """By their text, outermost first. A bare paragraph is no box: it belongs to the text around it."""
        found: dict[str, etree._Element] = {}
        for element in self._root.iter(*_BOXES, "p"):
            if element.tag != "p" or element.get("id") or element.get("class"):
                found.setdefault(_text_of(element), element)
        return {text: element for text, element in found.items() if LEAST_CHARS <= len(text) <= MOST_CHARS}

    def selector_of(self, element: etree._Element) -> str:
        return self._selectors.path(element)

    @cached_property
    def _selectors(self) -> Selectors:
        return Selectors(Page(flatten(self._root)), self._root)


def shared_regions(page: Markup, siblings: Sequence[Markup]) -> list[str]:
    """The selectors of the largest boxes that have the same text, in the same place, on nearly all the siblings."""
    needed = max(LEAST_SIBLINGS, LEAST_SHARE * len(siblings))
    shared: dict[etree._Element, str] = {}
    for text, element in page.boxes.items():
        if sum(text in sibling.boxes for sibling in siblings) < needed or shared.keys() & set(element.iterancestors()):
            continue
        selector = page.selector_of(element)
        texts = [sibling.text_at(selector) for sibling in siblings]
        # A place that is known only by its position may be another page's own text.
        is_ambiguous = not _NAMED.search(selector) and (element.tag == "p" or not set(texts) <= {text, ""})
        if texts.count(text) >= needed and not is_ambiguous:
            shared[element] = selector
    return list(shared.values())


def may_be_template(text: str) -> bool:
    """Whether a shared region may be template. Records share a status by chance, and acts share their last article."""
    return not is_normative(text) and not _RECORD_FIELD.fullmatch(text)


def with_template_aside(content: Content, data: bytes, content_type: str, rules: Rules) -> Content:
    if not rules.template_selector:
        return content
    markup = Markup(data, content_type, rules)
    chosen = set(markup.matches(rules.content_selector)) if rules.content_selector.strip() else set()
    for selector in rules.template_selector.splitlines():
        for element in markup.matches(selector)[:1]:
            if chosen.isdisjoint([*element.iterancestors(), *element.iter()]):
                content = _set_aside(content, element, selector)
    return content


def squeezed(text: str) -> str:
    return "".join(text.split())


def _set_aside(content: Content, element: etree._Element, selector: str) -> Content:
    blocks = content.blocks
    inside = _positions_of(_text_of(element), blocks)
    if not inside or len(inside) == len(blocks):
        return content
    within = _within_an_act(blocks)
    # The value of a "Situação" may be the paragraph after it.
    kept = {at + 1 for at in inside if is_normative(blocks[at].text) and " " not in blocks[at].text}
    moved = {at for at in inside if may_be_template(blocks[at].text) and not within[at]} - kept
    texts, left = [blocks[at].text for at in sorted(moved)], [b for at, b in enumerate(blocks) if at not in moved]
    pictures = tuple(source.lstrip("./") for picture in element.iter("img") if (source := picture.get("src")))
    links = links_left(content.links, texts, [block.text for block in left])
    links = [link for link in links if not (link.is_image and link.url.endswith(pictures))]
    staying = set(links)
    return replace(
        content,
        blocks=left,
        links=links,
        aside=[*content.aside, *(Aside(selector, text) for text in texts)],
        aside_links=[*content.aside_links, *(link for link in content.links if link not in staying)],
    )


def _within_an_act(blocks: Sequence[Block]) -> list[bool]:
    """With its summary and preamble, which one page may have where the others have the template."""
    within = within_a_norm(blocks)
    body = within.index(True) if True in within else 0
    title = next((at for at in range(body) if epigraph(blocks[at].text)), body)
    return [is_within or title <= at < body for at, is_within in enumerate(within)]


def _positions_of(text: str, blocks: Sequence[Block]) -> list[int]:
    """The longest run of paragraphs that an element's text holds. An element that grew too large holds none."""
    if len(text) > MOST_CHARS:
        return []
    runs = groupby(range(len(blocks)), key=lambda at: squeezed(blocks[at].text) in text)
    held = [list(run) for is_held, run in runs if is_held]
    return max(held, key=lambda run: sum(len(blocks[at].text) for at in run), default=[])


def _text_of(element: etree._Element) -> str:
    return squeezed("".join(_visible(element)))


def _visible(element: etree._Element) -> list[str]:
    return cast(list[str], _VISIBLE_TEXT(element))
