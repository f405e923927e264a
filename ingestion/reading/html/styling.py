"""Rewrites what styles and <pre> show into the plain tags that the flattening knows."""

import re
from collections.abc import Iterator
from typing import cast

from lxml import etree

from ingestion.reading.html import marks
from ingestion.reading.html.tree import STRIKE_END, STRIKE_START, printable

_STRIKES = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_CLASS_SELECTOR = re.compile(r"([a-z0-9]*)\.([\w-]+)", re.IGNORECASE)
# The stylesheet is not fetched, but these class names leave no doubt.
_STRUCK_CLASSES = ("line-through", "text-decoration-line-through", "strikethrough", "tachado", "riscado")
_HINTS = ("hrough", "HROUGH", "tachado", "riscado")
_HIDING_HINTS = ("display:none", "display: none", " hidden")
_HIDES = re.compile(r"display:\s*none")
_TOKEN = re.compile(r"\s*(?=\D*\d)[\w+/=-]{12,}\s*", re.ASCII)
_STYLED = etree.XPath("descendant::*[@class or contains(@style, 'hrough') or contains(@style, 'HROUGH')]")


def mark_struck(root: etree._Element, markup: str) -> None:
    """Treat elements struck by CSS like <strike>."""
    if not any(hint in markup for hint in _HINTS):
        return
    selectors = {*_struck_selectors(root), *(("", name) for name in _STRUCK_CLASSES)}
    for element in cast(list[etree._Element], _STYLED(root)):
        names = element.get("class", "").split()
        by_class = any((tag, name) in selectors for name in names for tag in ("", element.tag))
        if by_class or _STRIKES.search(element.get("style", "")):
            start = etree.Element(STRIKE_START)
            start.tail, element.text = printable(element.text or ""), None
            element.insert(0, start)
            etree.SubElement(element, STRIKE_END)


def drop_hidden_tokens(root: etree._Element, markup: str) -> None:
    """Hidden text is kept, since tabs and accordions hide content. A hidden string of random characters is not text."""
    if any(hint in markup for hint in _HIDING_HINTS):
        for element in root.iter("div", "span", "p"):
            is_hidden = element.get("hidden") is not None or _HIDES.search(element.get("style", ""))
            if is_hidden and not len(element) and _TOKEN.fullmatch(element.text or ""):
                element.text = None


def mark_preformatted(root: etree._Element) -> None:
    """In <pre> and its kin, lines are paragraphs."""
    for outer in list(root.iter("pre", "xmp", "plaintext", "listing")):
        if outer.tag == "div":
            continue  # done with the one around it
        for element in outer.iter():
            element.text = _broken(element.text)
            if element is not outer:
                element.tail = _broken(element.tail)
            if element.tag in ("pre", "listing"):
                element.tag = "div"
        outer.tag = "div"


def _broken(text: str | None) -> str | None:
    return text and printable(text).replace("\n", marks.BREAK)


def _struck_selectors(root: etree._Element) -> Iterator[tuple[str, str]]:
    for style in root.iter("style"):
        for rule in _COMMENT.sub("", style.text or "").split("}"):
            selectors, _, declarations = rule.partition("{")
            if _STRIKES.search(declarations):
                matches = (_CLASS_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
                yield from ((match[1].lower(), match[2]) for match in matches if match)
