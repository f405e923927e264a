"""What a Word paragraph or run inherits from its style, and the label that automatic numbering gives it."""

import re
from collections import defaultdict
from typing import NamedTuple

from ingestion.reading.files.markup import Element, attribute, name_of
from ingestion.reading.files.numbering import BULLET, spell

Properties = dict[str, str]

_WANTED = frozenset({"pStyle", "rStyle", "numId", "ilvl", "outlineLvl", "strike", "dstrike", "vanish"})
_STYLE_NAME = re.compile(r"(?:heading|t[íi]tulo) ?([1-9])|title", re.I)
_NUMBER_STYLES = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
    "ordinal": "1º",
    "none": "",
}


def value(parent: Element, child: str, default: str = "") -> str:
    return attribute(parent.find(f"{{*}}{child}"), "val", default)


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off")


def _declared(holder: Element | None) -> Properties:
    found: Properties = {}
    for child in holder if holder is not None else ():
        name = name_of(child)
        if name == "numPr":
            found |= _declared(child)
        elif name in _WANTED:
            found[name] = attribute(child, "val", "1")
    return found


class Styles:
    def __init__(self, root: Element) -> None:
        self._elements = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}
        self._resolved: dict[str, Properties] = {}

    def properties(self, holder: Element | None) -> Properties:
        """Those of a `pPr` or `rPr` element, over those of the style it names."""
        own = _declared(holder)
        return self._of_style(own.get("pStyle") or own.get("rStyle", "")) | own

    def _of_style(self, name: str) -> Properties:
        if name not in self._resolved:
            self._resolved[name] = {}  # ends a loop of styles based on each other
            style = self._elements.get(name)
            found: Properties = {}
            if heading := _STYLE_NAME.fullmatch(name if style is None else value(style, "name")):
                found["outlineLvl"] = str(int(heading[1] or 1) - 1)
            if style is not None:
                found = self._of_style(value(style, "basedOn")) | found
                found |= _declared(style.find("{*}pPr")) | _declared(style.find("{*}rPr"))
            self._resolved[name] = found
        return self._resolved[name]


class _Level(NamedTuple):
    template: str = ""
    style: str = "decimal"
    start: int = 1
    restarts_after: int = 9  # a paragraph of any level above this one restarts the count
    paragraph_style: str = ""
    all_decimal: bool = False


def _levels(parent: Element, path: str) -> dict[int, _Level]:
    return {
        int(attribute(level, "ilvl", "0")): _Level(
            value(level, "lvlText"),
            attribute(level.find(".//{*}numFmt"), "val", "decimal"),
            int(value(level, "start", "0")),
            int(value(level, "lvlRestart", "9")),
            value(level, "pStyle"),
            level.find("{*}isLgl") is not None,
        )
        for level in parent.iterfind(path)
    }


class Numbering:
    """Counts as Word does: lists that share a definition share their counters, unless one says where to restart."""

    def __init__(self, root: Element) -> None:
        definitions = {attribute(each, "abstractNumId"): each for each in root.iterfind("{*}abstractNum")}
        by_style = {value(each, "styleLink"): key for key, each in definitions.items() if value(each, "styleLink")}
        levels = {key: _levels(each, "{*}lvl") for key, each in definitions.items()}
        self._lists: dict[str, tuple[str, dict[int, _Level]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counters: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for each in root.iterfind("{*}num"):
            name, key = attribute(each, "numId"), value(each, "abstractNumId")
            if key in definitions:
                key = by_style.get(value(definitions[key], "numStyleLink"), key)
                self._lists[name] = key, levels[key] | _levels(each, "{*}lvlOverride/{*}lvl")
            for override in each.iterfind("{*}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, int(attribute(override, "ilvl", "0"))] = int(start)

    def next_label(self, properties: Properties) -> str:
        name = properties.get("numId", "")
        if name not in self._lists:
            return ""
        key, levels = self._lists[name]
        styled = (depth for depth, level in levels.items() if level.paragraph_style == properties.get("pStyle"))
        depth = int(properties.get("ilvl") or next(styled, 0))
        if depth not in levels:
            return ""
        counters = self._counters[key]
        following = counters[depth] + 1 if depth in counters else levels[depth].start
        counters[depth] = self._restarts.pop((name, depth), following)
        for other, level in levels.items():
            if other < depth:
                counters.setdefault(other, level.start)
            elif other > depth and depth < level.restarts_after:
                counters.pop(other, None)
        return _label(levels[depth], levels, counters)


def _label(level: _Level, levels: dict[int, _Level], counters: dict[int, int]) -> str:
    def number(placeholder: re.Match[str]) -> str:
        depth = int(placeholder[1]) - 1
        shown = levels.get(depth, _Level())
        style = "1" if level.all_decimal else _NUMBER_STYLES.get(shown.style, "1")
        return spell(counters.get(depth, shown.start), style)

    return BULLET if level.style == "bullet" else re.sub(r"%([1-9])", number, level.template[:200])
