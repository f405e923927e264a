"""What an XPath gives: elements, the text of nodes and attributes, or one computed value."""

from typing import Any

from lxml import etree

from ingestion.reading.model import SelectorMissedError


def results_of(path: etree.XPath, root: etree._Element) -> list[Any]:
    """Elements and strings. Blank text is no result, so that a selector that finds only that has missed."""
    try:
        found = path(root)
    except etree.XPathError:
        raise SelectorMissedError(path.path) from None
    values = found if isinstance(found, list) else [found if isinstance(found, str) else str(found).removesuffix(".0")]
    return [each for each in values if isinstance(each, etree._Element) or (isinstance(each, str) and each.strip())]


def owner_of(value: Any) -> Any:
    """The element that holds a text or an attribute; None for a computed value."""
    parent = value.getparent() if hasattr(value, "getparent") else None
    return parent.getparent() if parent is not None and value.is_tail else parent


def remove_result(value: Any) -> None:
    if isinstance(value, etree._Element):
        value.clear(keep_tail=True)  # type: ignore[call-arg]
    elif owner_of(value) is None:
        return
    elif value.is_attribute:
        value.getparent().attrib.pop(value.attrname, "")
    else:
        setattr(value.getparent(), "tail" if value.is_tail else "text", None)
