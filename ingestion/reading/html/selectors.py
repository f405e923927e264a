"""CSS selectors for regions, which hold from one visit to the next and on the site's other pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import cast

from lxml import etree

from ingestion.reading.html.flattening import IS_DESCRIBED, UNSEEN
from ingestion.reading.html.page import Page, Region
from ingestion.reading.html.paragraph_runs import elements_in
from ingestion.reading.html.tree import KEEP_END, KEEP_START, STRIKE_END, STRIKE_START
from ingestion.reading.spacing import tidy

_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*+(?:\d\d?(?![A-Za-z\d])[A-Za-z_-]*+)?")
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|ng|j_idt?|ember|radix|yui|ext|mat|cdk|ui-id)(?:[\d_-]|$)|[a-z][A-Z]{2}[a-z]|__\w{5}$"
    r"|^[a-f\d]{6,}$|(?:^|[_-])(?:active|ativo|open|show|current|selected|hidden|loaded|first|last|odd|even)$"
    r"|^(?:is|has|js)-|[bcdfghj-np-tv-xz]{6}"
)
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9-]*")
_IDS = etree.XPath("descendant-or-self::*/@id", smart_strings=False)
_is_described = etree.XPath(f"boolean({IS_DESCRIBED})")
_WORD = re.compile(r"\w")
_NO_PART_OF_THE_PAGE = frozenset((*UNSEEN, "head", "br", "hr", "wbr", STRIKE_START, STRIKE_END, KEEP_START, KEEP_END))

Element = etree._Element


class Paths:
    """Each selector is a whole path from an id or from the body, so that it matches nothing else on another page."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._paths: dict[Element, str] = {}
        self._steps: dict[Element, str] = {}

    def of(self, element: Element) -> str:
        trail = []
        while element not in self._paths:
            parent, identifier = element.getparent(), element.get("id", "")
            if parent is None or element.tag == "body":
                self._paths[element] = element.tag
            elif is_lasting(identifier) and self._ids[identifier] == 1 and _PLAIN_TAG.fullmatch(element.tag):
                self._paths[element] = f"{element.tag}#{identifier}"
            else:
                if element not in self._steps:
                    self._name_siblings(parent, element.tag)
                trail.append(element)
                element = parent
        path = self._paths[element]
        for inner in reversed(trail):
            path = self._paths[inner] = f"{path} > {self._steps[inner]}"
        return path

    @cached_property
    def _ids(self) -> Counter[str]:
        return Counter(cast(list[str], _IDS(self._root)))

    def _name_siblings(self, parent: Element, tag: str) -> None:
        if not _PLAIN_TAG.fullmatch(tag):
            siblings = [child for child in parent if child.tag not in (KEEP_START, KEEP_END)]
            self._steps |= {child: f":nth-child({n})" for n, child in _numbered(siblings) if child.tag == tag}
            return
        siblings = list(parent.iterchildren(tag))
        classes = [sibling.get("class", "").split() for sibling in siblings]
        uses = Counter(name for names in classes for name in names) if len(siblings) > 1 else None
        for (number, sibling), names in zip(_numbered(siblings), classes, strict=True):
            lasting = list(filter(is_lasting, names))
            own = next((name for name in lasting if not uses or uses[name] == 1), "")
            step = f"{tag}.{own or lasting[0]}" if lasting else tag
            self._steps[sibling] = step if own or len(siblings) == 1 else f"{step}:nth-of-type({number})"


class Selectors:
    def __init__(self, page: Page, root: Element, paths: Paths | None = None) -> None:
        self._page, self._root = page, root
        self.path = (paths or Paths(root)).of
        self._elements: dict[str, dict[Region, Element]] = {"html": {page.root: root}}
        self._loose: dict[Region, dict[int, list[Element] | None]] = {}

    def of(self, region: Region) -> str:
        """The selector of the region, or "" when none would match just its text."""
        if region.tag:
            element = self._element(region)
            return "" if element is None else self.path(element)
        if region.children:
            selectors = list(map(self.of, region.children))
            return ",".join(selectors) if all(selectors) else ""
        return self._of_loose(region, region.parent) if region.parent else ""

    def _element(self, region: Region) -> Element | None:
        if region.tag not in self._elements:
            self._elements[region.tag] = self._links() if region.tag == "a" else self._paired(region.tag)
        return self._elements[region.tag].get(region)

    def _paired(self, tag: str) -> dict[Region, Element]:
        """Regions and elements of one tag come in the same order, but not every element is a region."""
        regions = [region for region in (*self._page.all_regions, *self._page.fields) if region.tag == tag]
        elements = list(self._root.iter(tag))
        if len(regions) == len(elements):
            return dict(zip(regions, elements, strict=True))
        keyed = [
            (f"{element.get('id', '')} .{element.get('class', '')}", element)
            for element in self._seen(elements, tag)
            if tag not in ("span", "small", "time") or len(element) or element.text
            if tag not in ("p", "li", "dt", "dd") or _is_described(element)
        ]
        return _matched([(f"{region.id} .{region.classes}", region) for region in regions], keyed)

    def _links(self) -> dict[Region, Element]:
        anchors = sorted(self._page.anchors, key=lambda anchor: anchor.region.start)
        elements = self._seen(list(self._root.iter("a")), "a")
        return _matched(
            [(anchor.target.href, anchor.region) for anchor in anchors],
            [(href, element) for element in elements if (href := element.get("href")) is not None],
        )

    def _seen(self, elements: list[Element], tag: str) -> list[Element]:
        unseen = {inner for outer in self._root.iter(*UNSEEN, "svg") for inner in outer.iter(tag)}
        return [element for element in elements if element not in unseen]

    def _of_loose(self, part: Region, parent: Region) -> str:
        if parent not in self._loose:
            self._loose[parent] = self._loose_elements(parent)
        elements = self._loose[parent].get(part.start) or []
        selectors = []
        for (above, tag), count in Counter((element.getparent(), element.tag) for element in elements).items():
            assert above is not None
            if count > 1 and _PLAIN_TAG.fullmatch(tag) and count == len(above.findall(tag)):
                selectors.append(f"{self.path(above)} > {tag}")
            else:
                selectors += [self.path(each) for each in elements if each.tag == tag and each.getparent() is above]
        return ",".join(selectors) if len(selectors) <= 10 else ""

    def _loose_elements(self, parent: Region) -> dict[int, list[Element] | None]:
        """The elements between a region's blocks, by the piece where they start; None where there is bare text."""
        top = self._element(parent)
        blocks = {self._element(child): child for child in parent.children if not child.inline}
        if top is None or None in blocks:
            return {}
        around = {above for block in blocks if block is not None for above in _up_to(block, top)}
        loose: dict[int, list[Element] | None] = {}
        at = parent.start
        for node in _nodes(top, around):
            if isinstance(node, str):
                if _WORD.search(node):
                    loose[at] = None
            elif node in blocks:
                at = blocks[node].end
            elif node.tag not in _NO_PART_OF_THE_PAGE and (elements := loose.setdefault(at, [])) is not None:
                elements.append(node)
        return loose


def _numbered(siblings: list[Element]) -> Iterator[tuple[int, Element]]:
    """With the numbers that they have in the page's own markup."""
    return zip(accumulate(map(elements_in, siblings), initial=1), siblings, strict=False)


def _matched(regions: list[tuple[str, Region]], elements: list[tuple[str, Element]]) -> dict[Region, Element]:
    """Pair those that have the same key, in order, where both sides have as many."""
    groups: dict[str, tuple[list[Region], list[Element]]] = defaultdict(lambda: ([], []))
    for key, region in regions:
        groups[_spelt(key)][0].append(region)
    for key, element in elements:
        groups[_spelt(key)][1].append(element)
    return {
        region: element
        for alike, others in groups.values()
        if len(alike) == len(others)
        for region, element in zip(alike, others, strict=True)
    }


@lru_cache(maxsize=4096)
def _spelt(key: str) -> str:
    return tidy(key).replace(" ", "")


def _up_to(element: Element, top: Element) -> Iterator[Element]:
    for above in element.iterancestors():
        if above is top:
            return
        yield above


def _nodes(top: Element, opened: set[Element]) -> Iterator[Element | str]:
    """The children of an element and the text between them, with those in `opened` replaced by their own."""
    pending: list[Element | str] = [top]
    while pending:
        node = pending.pop()
        if not isinstance(node, str) and (node is top or node in opened):
            for child in reversed(node):
                pending += [child.tail or "", child]
            pending.append(node.text or "")
        else:
            yield node


@lru_cache(maxsize=4096)
def is_lasting(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _GENERATED.search(name)
