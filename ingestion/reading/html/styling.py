"""Rewrites what styles and <pre> show into the plain tags that the flattening knows."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, compress, islice
from typing import Any, cast

from lxml import etree

from ingestion.reading.files.numbering import spell
from ingestion.reading.html import marks
from ingestion.reading.html.tree import STRIKE_END, STRIKE_START, Tags, printable
from ingestion.reading.wording import PROVISION_START

_STRIKES = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_CLASS_SELECTOR = re.compile(r"([a-z0-9]*)\.([\w-]+)", re.IGNORECASE)
# The stylesheet is not fetched, but these class names leave no doubt.
_STRUCK_CLASSES = ("line-through", "text-decoration-line-through", "strikethrough", "tachado", "riscado")
# On a provision this one means the same; on anything else it may be a badge or a note.
_REVOKED_CLASS = re.compile(r"(?<!n[ãa]o.)(?<!n[ãa]o)revogad[oa]", re.IGNORECASE)
_PROVISION = re.compile(PROVISION_START)
_PREFORMATTED = ("pre", "xmp", "plaintext", "listing")
STYLED_TAGS = ("ol", "style", *_PREFORMATTED)
_HIDES = re.compile(r"display:\s*none")
_KEEPS_LINES = re.compile(r"white-space:\s*pre")
_TOKEN = re.compile(r"\s*+(?=[\w+/=-]*?\d)[\w+/=-]{12,}+\s*+", re.ASCII)
_LIST_STYLES = {"upper-roman": "I", "lower-alpha": "a", "lower-latin": "a"}
_LIST_LABELS = {"I": "{} - ", "a": "{}) "}

_VALUES = {name: etree.XPath(f"descendant::*/@{name}", smart_strings=False) for name in ("class", "style")}
_WITH = {name: etree.XPath(f"descendant::*[@{name}]") for name in _VALUES}
_HIDDEN = etree.XPath("descendant::*/@hidden")


class _Attribute:
    """Finds elements by an attribute. A page repeats a few values, so each is judged once."""

    def __init__(self, root: etree._Element, name: str) -> None:
        self._root, self._name = root, name
        self._values = cast(list[str], _VALUES[name](root))
        self._distinct = set(self._values)

    def where(self, test: Callable[[str], object]) -> list[etree._Element]:
        passed = set(filter(test, self._distinct))
        elements = cast(list[etree._Element], _WITH[self._name](self._root)) if passed else []
        return list(compress(elements, map(passed.__contains__, self._values)))


def apply_styles(root: etree._Element, tags: Tags) -> None:
    """Put into the tree what a browser would show because of styles."""
    classes, styles = _Attribute(root, "class"), _Attribute(root, "style")
    _number_lists(tags["ol"])
    _mark_struck([*_struck_by_class(classes, tags["style"]), *styles.where(_STRIKES.search)])
    hidden = [attribute.getparent() for attribute in cast(list[Any], _HIDDEN(root))]
    _drop_tokens([*hidden, *styles.where(_HIDES.search)])
    _break_lines([*chain.from_iterable(tags[name] for name in _PREFORMATTED), *styles.where(_KEEPS_LINES.search)])


def _struck_by_class(classes: _Attribute, stylesheets: list[etree._Element]) -> Iterator[etree._Element]:
    selectors = {*_struck_selectors(stylesheets), *(("", name) for name in _STRUCK_CLASSES)}
    names = {name for _, name in selectors}
    for element in classes.where(lambda value: not names.isdisjoint(value.split()) or _REVOKED_CLASS.search(value)):
        value = element.get("class", "")
        is_selected = any((tag, name) in selectors for name in value.split() for tag in ("", element.tag))
        if is_selected or (_REVOKED_CLASS.search(value) and _opens_with_label(element)):
            yield element


def _mark_struck(elements: list[etree._Element]) -> None:
    """Treat elements struck by CSS like <strike>."""
    for element in dict.fromkeys(elements):
        start = etree.Element(STRIKE_START)
        start.tail, element.text = printable(element.text or ""), None
        element.insert(0, start)
        etree.SubElement(element, STRIKE_END)


def _opens_with_label(element: etree._Element) -> bool:
    return bool(_PROVISION.match(" ".join("".join(map(str, islice(element.itertext(), 8))).split())))


def _number_lists(lists: list[etree._Element]) -> None:
    """Incisos and alíneas that the browser counts get their labels. Plain numbered lists are seldom provisions."""
    for listing in lists:
        css = listing.get("style", "")
        style = next((kind for name, kind in _LIST_STYLES.items() if name in css), listing.get("type", ""))
        if style in _LIST_LABELS and "none" not in css:
            start = listing.get("start", "")[:4]
            for number, item in enumerate(listing.iterchildren("li"), int(start) if start.isdecimal() else 1):
                if not _opens_with_label(item):
                    is_wrapped = len(item) and item[0].tag in ("p", "div") and not (item.text or "").strip()
                    first = item[0] if is_wrapped else item
                    first.text = _LIST_LABELS[style].format(spell(number, style)) + printable(first.text or "")


def _drop_tokens(hidden: list[etree._Element]) -> None:
    """Hidden text is kept, since tabs and accordions hide content. A hidden string of random characters is not text."""
    for element in hidden:
        if element.tag in ("div", "span", "p") and not len(element) and _TOKEN.fullmatch(element.text or ""):
            element.text = None


def _break_lines(preformatted: list[etree._Element]) -> None:
    """In <pre> and its kin, lines are paragraphs."""
    done: set[etree._Element] = set()
    for outer in preformatted:
        if outer in done:
            continue
        for element in outer.iter():
            done.add(element)
            element.text = _broken(element.text)
            if element is not outer:
                element.tail = _broken(element.tail)
            if element.tag in _PREFORMATTED:
                element.tag = "div"


def _broken(text: str | None) -> str | None:
    return text and printable(text).replace("\n", marks.BREAK)


def _struck_selectors(styles: list[etree._Element]) -> Iterator[tuple[str, str]]:
    for sheet in [style.text for style in styles if style.text and "-through" in style.text.lower()]:
        for rule in _COMMENT.sub("", sheet).split("}"):
            selectors, _, declarations = rule.partition("{")
            if _STRIKES.search(declarations):
                matches = (_CLASS_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
                yield from ((match[1].lower(), match[2]) for match in matches if match)
