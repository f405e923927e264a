"""Parse XML that may be hostile."""

from typing import Any

from lxml import etree

from ingestion.reading.files import limits
from ingestion.reading.model import UnreadableError

Element = etree._Element


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    """The root element. Entities are never expanded, and a file that declares any is refused."""
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    refusal = UnreadableError("O arquivo declara entidades XML, que são recusadas por segurança.")
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if b"<!ENTITY" in data:
            raise refusal from error
        if "Excessive depth" in str(error):
            raise limits.too_deep() from error
        raise
    doctype: Any = root.getroottree().docinfo.internalDTD
    if doctype is not None and doctype.entities():
        raise refusal
    return root


def name_of(element: Element) -> str:
    """The tag without its namespace, which differs between the strict and transitional flavours of one format."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """An attribute's value, whatever its namespace."""
    for key, value in element.items() if element is not None else ():
        if str(key).rpartition("}")[2] == name:
            return str(value)
    return default
