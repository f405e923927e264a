"""CSS selectors for regions, which hold from one visit to the next and on the site's other pages."""

import re
from collections import defaultdict
from functools import lru_cache

from lxml import etree

from ingestion.reading.html.page import Page, Region
from ingestion.reading.spacing import tidy

_NAME = re.compile(r"[A-Za-z_][A-Za-z_-]*+(?:\d\d?(?![A-Za-z\d])[A-Za-z_-]*+)?")
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|ng|j_idt?|ember|radix|yui|ext|mat|cdk|ui-id)(?:[\d_-]|$)|[a-z][A-Z]{2}[a-z]|__\w{5}$"
    r"|^[a-f\d]{6,}$|(?:^|[_-])(?:active|ativo|open|show|current|selected|hidden|loaded|first|last|odd|even)$"
    r"|^(?:is|has|js)-"
)
_PLAIN_TAG = re.compile(r"[a-z][a-z0-9-]*")
_NOT_FLATTENED = frozenset(("template", "noframes", "noembed", "datalist", "svg", "video", "audio"))


class Selectors:
    """Each selector is a whole path from an id or from the body, so that it matches nothing else on another page."""

    def __init__(self, page: Page, root: etree._Element) -> None:
        self._page, self._root = page, root
        self._elements: dict[str, dict[Region, etree._Element]] = {}
        self._paths: dict[etree._Element, str] = {}
        self._steps: dict[etree._Element, str] = {}
        self._ids: dict[str, int] = defaultdict(int)
        for region in page.all_regions:
            self._ids[region.id] += 1

    def of(self, region: Region) -> str:
        """The selector of the region, or "" when no element stands for it."""
        element = self.element(region)
        return "" if element is None else self.path(element)

    def element(self, region: Region) -> etree._Element | None:
        if region.tag not in self._elements:
            self._elements[region.tag] = self._paired(region.tag) if region.tag else {}
        return self._elements[region.tag].get(region)

    def path(self, element: etree._Element) -> str:
        trail = []
        while element not in self._paths:
            parent, identifier = element.getparent(), element.get("id", "")
            if parent is None or element.tag == "body":
                self._paths[element] = element.tag
            elif identifier and self._ids[identifier] == 1 and _is_lasting(identifier) and _is_plain(element.tag):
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

    def _paired(self, tag: str) -> dict[Region, etree._Element]:
        """Regions and elements of one tag come in the same order, but not every element is a region."""
        regions = [region for region in self._page.all_regions if region.tag == tag]
        elements = list(self._root.iter(tag))
        if len(regions) == len(elements):
            return dict(zip(regions, elements, strict=True))
        skipped = {inner for outer in self._root.iter(*_NOT_FLATTENED) for inner in outer.iter(tag)}
        left = (element for element in elements if element not in skipped)
        paired = {}
        for region in regions:
            names = (region.id.strip(), region.classes.strip())
            if any(names) or tag not in ("p", "span", "a"):
                element = next((each for each in left if _names(each, tag) == names), None)
                if element is not None:
                    paired[region] = element
        return paired

    def _name_siblings(self, parent: etree._Element, tag: str) -> None:
        if not _is_plain(tag):
            siblings = [child for child in parent if not child.tag.startswith("x-datta")]
            self._steps |= {child: f":nth-child({n})" for n, child in enumerate(siblings, 1) if child.tag == tag}
            return
        siblings = list(parent.iterchildren(tag))
        classes = [sibling.get("class", "").split() for sibling in siblings]
        uses: dict[str, int] = defaultdict(int)
        for names in classes:
            for name in names:
                uses[name] += 1
        for number, (sibling, names) in enumerate(zip(siblings, classes, strict=True), 1):
            lasting = list(filter(_is_lasting, names))
            own = next((name for name in lasting if uses[name] == 1), "")
            step = f"{tag}.{own or lasting[0]}" if lasting else tag
            self._steps[sibling] = step if own or len(siblings) == 1 else f"{step}:nth-of-type({number})"


def _names(element: etree._Element, tag: str) -> tuple[str, str]:
    return "" if tag == "a" else tidy(element.get("id", "")), tidy(element.get("class", ""))


@lru_cache(maxsize=4096)
def _is_lasting(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _GENERATED.search(name)


def _is_plain(tag: str) -> bool:
    return bool(_PLAIN_TAG.fullmatch(tag))
