"""Rewrites what a table's cell says without words into the icon that the flattening knows."""

import re
import zlib
from typing import cast

from lxml import etree

from ingestion.reading.html.tree import printable

Element = etree._Element

_WORDLESS = etree.XPath(
    "descendant::*[not(*)][@class or @title or @aria-label or @aria-checked or @name or @data-feather or @data-lucide"
    " or @icon or @value][not(normalize-space(translate(., '\xa0', ' ')))]"
)
_NAMELESS_DRAWINGS = etree.XPath(
    "descendant::svg[not(use or title or @data-icon or @aria-label)][ancestor::td[1][not(normalize-space())]]"
)
_OUTLINES = etree.XPath("descendant::*/@d | descendant::*/@points", smart_strings=False)
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # in an icon's name, a word with digits is taken for a size
_FIXED_CHOICES = etree.XPath("descendant::select[@disabled or @readonly]//option[@selected]")
_DRAWN_BY_A_STYLE = frozenset("td dd div span i em b strong a p small label".split())
_ICON_CLASS = re.compile(r"(?:^|[\s_-])(?:(?:glyph)?icone?|fa[srlb]?|bi|mdi)(?:$|[\s_-])", re.IGNORECASE)
_STATE_CLASS = re.compile(
    r"(?:^|[\s_-])(?:sim|n[ãa]o|yes|ok|(?:in)?ativ[oa]|(?:in)?deferid[oa]|verde|vermelh[oa]|amarel[oa]|green|red|yellow"
    r"|success|danger|warning)(?:$|[\s_-])",
    re.IGNORECASE,
)
_COLOUR = re.compile(r"color\s*:\s*#?([a-z\d]+)", re.IGNORECASE)


def name_indicators(tables: list[Element]) -> None:
    for table in tables:
        if next(table.iterancestors("table", "dl"), None) is not None:
            continue
        for element in cast(list[Element], _WORDLESS(table)):
            _name(element)
        for drawing in cast(list[Element], _NAMELESS_DRAWINGS(table)):
            if not _ICON_CLASS.search(drawing.get("class", "")):
                checksum = zlib.crc32(repr(_OUTLINES(drawing)).encode())
                drawing.set("data-icon", "desenho " + f"{checksum:08x}".translate(_AS_LETTERS))
        for option in cast(list[Element], _FIXED_CHOICES(table)):
            shown = etree.Element("span")
            shown.text = printable(option.text or "")
            next(option.iterancestors("select")).addprevious(shown)


def _name(element: Element) -> None:
    tag, classes = element.tag, element.get("class", "")
    title = element.get("title") or element.get("aria-label") or ""
    if tag in ("progress", "meter"):
        element.text = printable("/".join(filter(None, (element.get("value"), element.get("max")))))
    elif checked := element.get("aria-checked"):
        element.text = "☐" if checked == "false" else "☑"
    elif name := element.get("data-feather") or element.get("data-lucide") or _custom_icon(element):
        _put_icon(element, name, title)
    elif tag in _DRAWN_BY_A_STYLE and "href" not in element.attrib and _tells_a_state(tag, classes, title):
        _put_icon(element, classes, title)


def _tells_a_state(tag: str, classes: str, title: str) -> bool:
    """Cells are often striped or tinted for looks, so a cell's own class must call it an icon."""
    return bool(_ICON_CLASS.search(classes) or (tag not in ("td", "dd") and (title or _STATE_CLASS.search(classes))))


def _custom_icon(element: Element) -> str:
    return element.get("name") or element.get("icon") or "" if element.tag.endswith("-icon") else ""


def _put_icon(element: Element, names: str, title: str) -> None:
    element.text = None
    icon = element if element.tag in ("i", "span") else etree.SubElement(element, "i")
    icon.set(
        "class", printable(" ".join(["icon", names, *filter(str.isalpha, _COLOUR.findall(element.get("style", "")))]))
    )
    if title:
        icon.set("title", printable(title))
