"""E-mail addresses that a page hides from spam robots and that a script shows to its visitors."""

import html
import re
from typing import cast

from lxml import etree

from ingestion.reading.html.tree import Tags, printable

_CLOUDFLARE = etree.XPath("descendant::*[@data-cfemail or contains(@href, '/cdn-cgi/l/email-protection#')]")
_JOOMLA_PLACE = re.compile(r"getElementById\('(cloak\w+)'\)")
_JOOMLA_PARTS = re.compile(r"\baddy(?!_text)\w+ = ([^\n]*?');")
_QUOTED = re.compile(r"'([^']*)'")


def reveal_addresses(root: etree._Element, tags: Tags, markup: str) -> None:
    if "/cdn-cgi/l/" in markup or "data-cfemail" in markup:
        for element in cast(list[etree._Element], _CLOUDFLARE(root)):
            _reveal_cloudflare(element)
    cloaks = {
        place[1]: html.unescape("".join(_QUOTED.findall("".join(_JOOMLA_PARTS.findall(code)))))
        for script in tags["script"]
        if (code := script.text) and "'cloak" in code and (place := _JOOMLA_PLACE.search(code))
    }
    for element in root.iter("span") if cloaks else ():
        if "@" in (address := cloaks.get(element.get("id", ""), "")):
            element.text = _safe(address)


def _reveal_cloudflare(element: etree._Element) -> None:
    if address := _deciphered(element.get("data-cfemail", "")):
        element.text = address
        del element[:]
    elif address := _deciphered(element.get("href", "").partition("#")[2]):
        element.set("href", f"mailto:{address}")


def _deciphered(code: str) -> str:
    """The first byte is a key, drawn anew at each visit, that the others were XORed with."""
    try:
        key, *data = bytes.fromhex(code)
    except ValueError:
        return ""
    return _safe(bytes(byte ^ key for byte in data).decode(errors="replace"))


def _safe(address: str) -> str:
    return "".join(filter(str.isprintable, printable(address)))
