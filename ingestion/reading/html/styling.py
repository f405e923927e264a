"""Rewrites what styles and <pre> show into the plain tags that the flattening knows."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import cast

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

# One scan of the markup says which walks of the tree are worth making.
_MENTIONS_STRIKE = re.compile("-(?:through|THROUGH|Through)")
_MENTIONS_NONE = re.compile(r": ?none")
_MENTIONS_PRE = re.compile(r": ?pre")
_WITH_CLASS = etree.XPath("descendant::*[@class]")
_STRUCK_BY_STYLE = etree.XPath("descendant::*/@style[contains(., 'hrough') or contains(., 'HROUGH')]/..")
_NAMED_AS_STRUCK = etree.XPath(
    "descendant::*/@class[contains(., 'hrough') or contains(., 'ado') or contains(., 'evogad')]/.."
)
_MAY_KEEP_LINES = etree.XPath("descendant::*/@style[contains(., 'white-space')]/..")


def apply_styles(root: etree._Element, tags: Tags, markup: str) -> None:
    """Put into the tree what a browser would show because of styles."""
    _number_lists(tags["ol"])
    _mark_struck(root, tags["style"], by_css=bool(_MENTIONS_STRIKE.search(markup)))
    if _MENTIONS_NONE.search(markup) or " hidden" in markup:
        _drop_hidden_tokens(root)
    styled = _found(_MAY_KEEP_LINES, root) if "white-space:" in markup and _MENTIONS_PRE.search(markup) else []
    preformatted = [element for name in _PREFORMATTED for element in tags[name]]
    _break_lines([*preformatted, *(each for each in styled if _KEEPS_LINES.search(each.get("style", "")))])


def _found(query: etree.XPath, root: etree._Element) -> list[etree._Element]:
    return cast(list[etree._Element], query(root))


def _mark_struck(root: etree._Element, styles: list[etree._Element], *, by_css: bool) -> None:
    """Treat elements struck by CSS like <strike>."""
    declared = set(_struck_selectors(styles)) if by_css else set()
    selectors = declared | {("", name) for name in _STRUCK_CLASSES}
    named = _found(_WITH_CLASS if declared else _NAMED_AS_STRUCK, root)
    for element in dict.fromkeys(named + (_found(_STRUCK_BY_STYLE, root) if by_css else [])):
        names = element.get("class", "").split()
        by_class = any((tag, name) in selectors for name in names for tag in ("", element.tag))
        if by_class or _STRIKES.search(element.get("style", "")) or _is_revoked_provision(element):
            start = etree.Element(STRIKE_START)
            start.tail, element.text = printable(element.text or ""), None
            element.insert(0, start)
            etree.SubElement(element, STRIKE_END)


def _is_revoked_provision(element: etree._Element) -> bool:
    return bool(_REVOKED_CLASS.search(element.get("class", ""))) and _opens_with_label(element)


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


def _drop_hidden_tokens(root: etree._Element) -> None:
    """Hidden text is kept, since tabs and accordions hide content. A hidden string of random characters is not text."""
    for element in root.iter("div", "span", "p"):
        is_token = not len(element) and _TOKEN.fullmatch(element.text or "")
        if is_token and (element.get("hidden") is not None or _HIDES.search(element.get("style", ""))):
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
    for style in styles:
        for rule in _COMMENT.sub("", style.text or "").split("}"):
            selectors, _, declarations = rule.partition("{")
            if _STRIKES.search(declarations):
                matches = (_CLASS_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
                yield from ((match[1].lower(), match[2]) for match in matches if match)
