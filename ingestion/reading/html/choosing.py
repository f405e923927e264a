"""Cutting a page down to what its source's selectors choose."""

from collections.abc import Sequence
from typing import Any

from lxml import etree

from ingestion.reading.decoding import decode
from ingestion.reading.html.selectors import Paths
from ingestion.reading.html.tree import KEEP_END, KEEP_START, parse, printable
from ingestion.reading.model import Rules, SelectorMissedError
from ingestion.reading.selecting import compile_selector
from ingestion.reading.xpath_results import owner_of, remove_result, results_of

Element = etree._Element

_NEVER_SHOWN = ("title", "meta", "script")  # read when a selector asks for them by name


def chosen_part(root: Element, rules: Rules, paths: Paths) -> Element:
    """Raises SelectorMissedError."""
    included = _matches(root, rules.include_selector)
    if rules.include_selector.strip() and not included:
        raise SelectorMissedError(rules.include_selector)
    unwanted, kept = _matches(root, rules.exclude_selector), _elements(_matches(root, rules.content_selector))
    excluded, is_whole = _elements(unwanted), not included or root in included
    if kept and not is_whole and all(map(_has_place, included)):
        included = _matches(root, f"{rules.include_selector},{rules.content_selector}")
    covering = {*_elements(included), *excluded}
    outermost = [found for found in included if covering.isdisjoint(_around(found))]
    for element in (*_elements(outermost), *excluded):
        paths.of(element)  # now, before the tree is cut
    for found in unwanted:
        remove_result(found)
    selection = root if is_whole else _gathered(outermost)
    for element in kept:
        _mark_kept(element.find("body") if element is root else element)
    return selection


def json_in_page(data: bytes, content_type: str, rules: Rules) -> bytes:
    """The JSON that a page carries in its scripts, one value after another. Raises SelectorMissedError."""
    scripts = parse(decode(data, rules.charset, content_type)[0]).iter("script")
    text = "\n".join(script.text or "" for script in scripts if "json" in script.get("type", "").lower())
    if not text.strip():
        raise SelectorMissedError(rules.include_selector)
    return text.encode()


def _matches(root: Element, selector: str) -> list[Any]:
    return results_of(compile_selector(selector), root) if selector.strip() else []


def _elements(found: Sequence[Any]) -> list[Element]:
    return [each for each in found if isinstance(each, Element)]


def _has_place(found: Any) -> bool:
    return isinstance(found, Element) or owner_of(found) is not None


def _around(found: Any) -> list[Element]:
    if isinstance(found, Element):
        return list(found.iterancestors())
    owner = owner_of(found)
    # Reading an element does not show its attributes, so one that is asked for is read besides.
    return [] if owner is None or found.is_attribute else [owner, *owner.iterancestors()]


def _gathered(chosen: list[Any]) -> Element:
    selection = etree.Element("div")
    for found in chosen:
        box = etree.SubElement(selection, "div")
        if not isinstance(found, Element):
            box.text = printable(found)
        elif found.tag in _NEVER_SHOWN:
            box.text = printable(found.text or found.get("content", ""))
        else:
            found.tail = None
            for name in ("id", "class", "role"):  # the curator's choice is content, whatever it is called
                found.attrib.pop(name, "")
            box.append(found)
    return selection


def _mark_kept(element: Element | None) -> None:
    if element is not None and element.getparent() is not None:
        end = etree.Element(KEEP_END)
        element.addprevious(etree.Element(KEEP_START))
        tail, element.tail = element.tail, None
        element.addnext(end)
        end.tail = tail and printable(tail)
