"""Rewrites what styles, list counters, exponents and <pre> show into the plain tags that the flattening knows."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, compress, islice
from typing import Any, cast

from lxml import etree

from ingestion.reading.files.numbering import spell
from ingestion.reading.html import marks
from ingestion.reading.html.indicators import name_indicators
from ingestion.reading.html.tree import STRIKE_END, STRIKE_START, Tags, printable
from ingestion.reading.selecting import compile_selector
from ingestion.reading.wording import PROVISION_START

_STRIKES = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")
_ON_PAPER = re.compile(r"@media\s+(?:only\s+)?print\s*\{(?:[^{}]*+\{[^{}]*+\})*+")
_MOST_STRIKING_RULES = 50
# A linked stylesheet is not fetched, but these class names leave no doubt.
_STRUCK_CLASS = re.compile(
    r"(?:^|\s)(?:(?:texto?|txt|text-decoration|has|is)[_-]?)?"
    r"(?:line-?through|strike(?:-?through|-?out|d)?|struck|ta[cx]h?ad[oa]|riscad[oa])(?:\s|$)",
    re.IGNORECASE,
)
# On a provision this one means the same; on anything else it may be a badge or a note.
_REVOKED_CLASS = re.compile(
    r"(?<!n[ãa]o.)(?<!n[ãa]o)(?:revogad[oa]|revoked|repealed)|(?:sem|nao)[_-]?(?:efeito|vigen)|reda[cç]ao[_-]?an",
    re.IGNORECASE,
)
_PROVISION = re.compile(PROVISION_START)
_PREFORMATTED = ("pre", "xmp", "plaintext", "listing")
STYLED_TAGS = ("ol", "style", "sup", "sub", "msup", "table", "dl", *_PREFORMATTED)
_HIDES = re.compile(r"display:\s*none")
_RAISES = re.compile(r"vertical-align:\s*super")
_KEEPS_LINES = re.compile(r"white-space:\s*pre")
_TOKEN = re.compile(r"\s*+(?=[\w+/=-]*?\d)[\w+/=-]{12,}+\s*+", re.ASCII)
_LIST_STYLES = {
    "upper-roman": "I",
    "lower-roman": "i",
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
}
_LIST_LABELS = {"I": "{} - ", "a": "{}) ", "i": "({}) ", "A": "{}. ", "1": "{}. "}
_INTEGER = re.compile(r"\s*-?\d{1,6}\s*", re.ASCII)
_SCRIPTS = {
    "sup": str.maketrans("0123456789+-−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾"),
    "sub": str.maketrans("0123456789+-−()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎"),
}
_DIGITS = re.compile(r"\s*[-−+(]?\d+\)?\s*")
_FORMULA = re.compile(r"\s*\(?-?(?:[ntxik]|\d+(?:[.,]\d+)?|\w{1,3}(?=[+/*]))(?:[-+/*]\w+)*\)?\s*")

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


def apply_styles(root: etree._Element, tags: Tags) -> list[etree._Element]:
    """Put into the tree what a browser would show because of styles. Returns the elements that they hide."""
    classes = _Attribute(root, "class")
    styles = _Attribute(root, "style")
    _number_lists(tags["ol"])
    _shift(
        [
            *tags["sup"],
            *tags["sub"],
            *styles.where(_RAISES.search),
            *(base[1] for base in tags["msup"] if len(base) > 1),
        ]
    )
    name_indicators(tags["table"] + tags["dl"])
    _mark_struck([*_struck_by_class(classes), *_struck_by_rule(root, tags["style"]), *styles.where(_STRIKES.search)])
    hidden = [each.getparent() for each in cast(list[Any], _HIDDEN(root))]
    hidden += styles.where(_HIDES.search)
    _drop_tokens(hidden)
    _break_lines([*chain.from_iterable(tags[name] for name in _PREFORMATTED), *styles.where(_KEEPS_LINES.search)])
    return hidden


def is_plain_style(style: str) -> bool:
    """Whether `apply_styles` leaves an element with this style alone."""
    return not any(effect.search(style) for effect in (_RAISES, _STRIKES, _HIDES, _KEEPS_LINES))


def may_strike(stylesheet: str) -> bool:
    return "-through" in stylesheet.lower()


def _struck_by_class(classes: _Attribute) -> Iterator[etree._Element]:
    for element in classes.where(_is_striking_name):
        if _STRUCK_CLASS.search(element.get("class", "")) or _opens_with_label(element):
            yield element


@lru_cache(maxsize=8192)
def _is_striking_name(classes: str) -> bool:
    return bool(_STRUCK_CLASS.search(classes) or _REVOKED_CLASS.search(classes))


def _struck_by_rule(root: etree._Element, styles: list[etree._Element]) -> Iterator[etree._Element]:
    """What the page's own stylesheets strike. A state such as :hover matches nothing."""
    sheets = [style.text for style in styles if style.text and style.get("media") != "print"]
    selectors = [
        selector.strip()
        for sheet in sheets
        if may_strike(sheet)
        for group, declarations in _RULE.findall(_ON_PAPER.sub("", _COMMENT.sub("", sheet)))
        if _STRIKES.search(declarations)
        for selector in group.rpartition(";")[2].split(",")
    ]
    for selector in list(dict.fromkeys(selectors))[:_MOST_STRIKING_RULES]:
        if len(selector) < 200 and selector.count(" ") < 6 and ":has(" not in selector and "~" not in selector:
            yield from _matching(root, selector)


def _matching(root: etree._Element, selector: str) -> list[etree._Element]:
    from cssselect import SelectorError

    try:
        return cast(list[etree._Element], compile_selector(selector)(root))
    except (SelectorError, etree.XPathError, ValueError):
        return []


def _shift(scripts: list[etree._Element]) -> None:
    """Keep 10³ apart from 103. An ordinal's raised "o" stays as it is."""
    for script in scripts:
        inner = script
        while not inner.text and len(inner) == 1 and not inner[0].tail:
            inner = inner[0]
        text = inner.text
        if not text or text in ("o", "º") or len(inner):
            continue
        if _DIGITS.fullmatch(text):
            inner.text = printable(text).translate(_SCRIPTS["sub" if script.tag == "sub" else "sup"])
        elif script.tag != "sub" and _FORMULA.fullmatch(text):
            inner.text = f"^{printable(text).lstrip()}"


def _mark_struck(elements: list[etree._Element]) -> None:
    for element in dict.fromkeys(elements):
        start = etree.Element(STRIKE_START)
        start.tail, element.text = printable(element.text or ""), None
        element.insert(0, start)
        etree.SubElement(element, STRIKE_END)


def _opens_with_label(element: etree._Element) -> bool:
    return bool(_PROVISION.match(" ".join("".join(map(str, islice(element.itertext(), 8))).split())))


def _number_lists(lists: list[etree._Element]) -> None:
    """Items get the labels that the browser counts. A list that plainly counts from 1 needs none."""
    for listing in lists:
        css = listing.get("style", "")
        style = next((kind for name, kind in _LIST_STYLES.items() if name in css), listing.get("type", "1"))
        if style not in _LIST_LABELS or "none" in css:
            continue
        items = listing.findall("li")
        step = -1 if "reversed" in listing.attrib else 1
        number = _integer(listing.get("start"), 1 if step > 0 else len(items))
        for position, item in enumerate(items, 1):
            number = _integer(item.get("value"), number)
            if (style != "1" or number != position) and not _opens_with_label(item):
                is_wrapped = len(item) and item[0].tag in ("p", "div") and not (item.text or "").strip()
                first = item[0] if is_wrapped else item
                first.text = _LIST_LABELS[style].format(spell(number, style)) + printable(first.text or "")
            number += step


def _integer(value: str | None, default: int) -> int:
    return int(value) if value and _INTEGER.fullmatch(value) else default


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
