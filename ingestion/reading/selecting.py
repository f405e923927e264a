"""A source's selector: a comma-separated list whose items are CSS, XPath or JSONPath."""

import re
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from lxml.etree import XPath

_QUOTED = r""""[^"]*"|'[^']*'"""
_COMMA_OR_NESTING = re.compile(rf"\\.|{_QUOTED}|[,()\[\]]")
_PREFIX = re.compile(r"(xpath1?|json):\s*", re.IGNORECASE)
_XPATH_START = re.compile(r"[/(]|\.\.?/|[\w-]+\(")
_CALL_OR_PREFIX = re.compile(r"([\w:$-]+)\s*\(|(\$)|(?<![\w:-])([\w-]+):(?!:)")
# libxml2 looks a name up only when it gets there, so an unknown one would first fail on a real page.
_XPATH_1_NAMES = re.compile(
    "and|or|div|mod|node|text|comment|processing-instruction|last|position|count|id|local-name|namespace-uri|name"
    "|string|concat|starts-with|contains|substring(?:-before|-after)?|string-length|normalize-space|translate"
    "|boolean|not|true|false|lang|number|sum|floor|ceiling|round|re:(?:test|match|replace)"
)
_REGEX_FUNCTIONS = {"re": "http://exslt.org/regular-expressions"}


class Language(Enum):
    CSS = "CSS"
    XPATH = "XPath"
    JSONPATH = "JSONPath"


class Item(NamedTuple):
    language: Language
    expression: str


@lru_cache(maxsize=256)
def items_of(selector: str) -> tuple[Item, ...]:
    pieces, depth, start = [], 0, 0
    for mark in _COMMA_OR_NESTING.finditer(selector):
        depth += (mark[0] in "([") - (mark[0] in ")]")
        if mark[0] == "," and not depth:
            pieces.append(selector[start : mark.start()])
            start = mark.end()
    return tuple(_item(piece.strip()) for piece in (*pieces, selector[start:])) if selector.strip() else ()


def expressions(selector: str, language: Language) -> list[str]:
    return [item.expression for item in items_of(selector) if item.language is language]


def is_for_json(selector: str) -> bool:
    return {item.language for item in items_of(selector)} == {Language.JSONPATH}


@lru_cache(maxsize=256)
def compile_selector(selector: str) -> "XPath":
    """What the CSS and XPath items match in a page, in the page's order."""
    from cssselect import HTMLTranslator

    paths = expressions(selector, Language.XPATH)
    if css := expressions(selector, Language.CSS):
        paths.append(HTMLTranslator().css_to_xpath(",".join(css)))
    return compile_xpaths(paths)


def compile_xpaths(paths: list[str]) -> "XPath":
    from lxml.etree import XPath

    return XPath(" | ".join(f"({path})" for path in paths) or "self::*[false()]", namespaces=_REGEX_FUNCTIONS)


def unknown_xpath_names(path: str) -> list[str]:
    """Functions of later versions of XPath, variables and namespace prefixes."""
    found = _CALL_OR_PREFIX.findall(re.sub(_QUOTED, "''", path))
    names = ["".join(groups).rpartition("::")[2] for groups in found]
    return [name for name in names if not _XPATH_1_NAMES.fullmatch(name)]


def compile_json_path(expression: str) -> Any:
    from jsonpath_ng.ext.parser import parse

    return parse(expression)


def _item(text: str) -> Item:
    if prefix := _PREFIX.match(text):
        return Item(Language.JSONPATH if prefix[1].lower() == "json" else Language.XPATH, text[prefix.end() :])
    if text.startswith("$"):
        return Item(Language.JSONPATH, text)
    return Item(Language.XPATH if _XPATH_START.match(text) else Language.CSS, text)
