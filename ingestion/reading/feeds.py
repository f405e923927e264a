"""Sitemaps, RSS and Atom: each entry is a paragraph and a link. Build and modification dates are left out."""

import hashlib
import re
import zlib

from lxml import etree

from ingestion.reading.addresses import clean_address, lasting_address
from ingestion.reading.decoding import decode
from ingestion.reading.files import sniff
from ingestion.reading.html import fragment_text
from ingestion.reading.html.lists import Entry, order_aside
from ingestion.reading.model import PAGE, Block, Content, Link, Rules, UnreadableError
from ingestion.reading.spacing import tidy

MAX_EXPANDED_BYTES = 64 * 2**20  # the sitemap protocol allows 50 MB

_TURNS = ("next", "prev", "previous", "prev-archive")
_GZIP_MAGIC = b"\x1f\x8b"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_CDATA_OR_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x\w+);)", re.DOTALL
)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_ROOTS = "rss|feed|urlset|sitemapindex|rdf:RDF"
# A page's own tags end the search: what follows them is a page that quotes a feed.
_OPENING = re.compile(rf"<(?:(?i:html|head|body)\b|((?:\?xml\s[^<]*<)?(?:{_ROOTS})\s[^>]*?(?:version|xmlns)))".encode())
_ROOT = re.compile(rf"<({_ROOTS})[\s>]")
_WARNING = re.compile(
    rb"\A(?:\s|\xef\xbb\xbf)*+(?:<(?:br|b|p|div|pre|font|table|script|meta)\b|[^<{\[%])", re.IGNORECASE
)
_READ_OR_UNSTEADY = re.compile(
    r"^(?:title|link|description|summary|encoded|content|id|guid|published)$|date|modified|comment", re.IGNORECASE
)
_LONGEST_WARNING = 32_000  # bytes


def without_warnings(data: bytes) -> bytes:
    """A feed from its first tag on, when the server printed something before it. Any other bytes are left whole."""
    opening = _OPENING.search(data, 0, _LONGEST_WARNING)
    is_late = (
        opening and opening[1] and _WARNING.search(data, 0, opening.start()) and b"\0" not in data[: opening.end()]
    )
    return data[opening.start() :] if opening and is_late else data


def gunzip_feed(data: bytes) -> bytes | None:
    """The feed inside a gzip file, or None when the bytes are anything else."""
    if not data.startswith(_GZIP_MAGIC):
        return None
    inflater = zlib.decompressobj(wbits=31)
    try:
        start = inflater.decompress(data, 8192)
        if sniff(start) != "feed":
            return None
        rest = inflater.decompress(inflater.unconsumed_tail, MAX_EXPANDED_BYTES)
    except zlib.error:
        return None
    if not inflater.eof:
        raise UnreadableError(f"O arquivo está incompleto ou passa de {MAX_EXPANDED_BYTES >> 20} MB descompactado.")
    return start + rest


def read_feed(data: bytes, url: str, content_type: str, rules: Rules) -> Content:
    text, charset = decode(data, rules.charset, content_type)
    root = _parse(text)
    if etree.QName(root).localname in ("urlset", "sitemapindex"):
        found = (clean_address(location.text, url) for location in root.iterfind("*/{*}loc") if location.text)
        # The order of a sitemap means nothing, and generators shuffle it.
        addresses = sorted(set(found) - {""})
        blocks = [Block(address) for address in addresses]
        return Content(blocks, links=[Link(address, address) for address in addresses], charset=charset)
    content = Content([], _plain(root, "{*}title") or _plain(root, "{*}channel/{*}title"), charset=charset)
    entries = [added for entry in root.iter("{*}item", "{*}entry") if (added := _add_entry(content, entry, url))]
    turns = (
        link for link in (*root.iterfind("{*}link"), *root.iterfind("{*}channel/{*}link")) if link.get("rel") in _TURNS
    )
    addresses = [clean_address(link.get("href", ""), _base(link, url)) for link in turns]
    content.pages = [Link("", address, role=PAGE) for address in dict.fromkeys(addresses) if address not in ("", url)]
    content.appearance = _other_fields(root)
    if len(entries) > 1:
        content.unordered_fingerprint = hashlib.sha256(repr(sorted(entries)).encode()).hexdigest()
        content.aside = [order_aside(entries)]
    return content


def _parse(text: str) -> etree._Element:
    root = _ROOT.search(text)
    if root and (end := text.rfind(f"</{root[1]}>")) > 0:  # caches and firewalls append their scripts to anything
        text = text[: end + len(root[1]) + 3]
    if "<!ENTITY" in text:
        raise UnreadableError("O feed declara entidades XML, que não são aceitas.")
    # Feeds written by string templates leave "&" and HTML entities unescaped.
    text = _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", _CONTROL_CHARACTERS.sub(" ", text))
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True, huge_tree=True)
    try:
        return etree.fromstring(text.strip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"O feed está malformado ou incompleto (linha {error.lineno}).") from None


def _add_entry(content: Content, entry: etree._Element, url: str) -> Entry | None:
    title = _plain(entry, "{*}title")
    targets = (clean_address(href, _base(entry, url)) for href in _hrefs(entry))
    links = [Link(title, target) for target in dict.fromkeys(targets) if target]
    bodies = (_plain(entry, f"{{*}}{name}") for name in ("description", "summary", "encoded", "content"))
    text = " — ".join(part for part in dict.fromkeys([title, *bodies]) if part)
    if not (text or links):
        return None
    content.blocks.append(Block(text or links[0].url))
    content.links += links
    return Entry([content.blocks[-1].text], [lasting_address(link.url) for link in links])


def _other_fields(root: etree._Element) -> list[str]:
    """The feed's description, and what its entries say beside their text, such as a category or a status."""
    lines = [_plain(root, "{*}channel/{*}description"), _plain(root, "{*}subtitle")]
    for entry in root.iter("{*}item", "{*}entry"):
        for field in entry.iterchildren("{*}*"):
            name, value = etree.QName(field).localname, tidy(field.text or field.get("term", "")).strip()
            if value and not _READ_OR_UNSTEADY.search(name):
                lines.append(f"{_plain(entry, '{*}title')[:60]}, {name}: {value}")
    return sorted(filter(None, lines))


def _hrefs(entry: etree._Element) -> list[str]:
    hrefs = [
        link.get("href") or link.get("url") or link.text or ""
        for link in entry.iterchildren("{*}link", "{*}enclosure")
        if link.get("rel", "alternate") in ("alternate", "enclosure")
    ]
    identifier = (entry.findtext("{*}guid") or entry.findtext("{*}id") or "").strip()
    return [href for href in hrefs if href.strip()] or ([identifier] if identifier.startswith("http") else [])


def _base(entry: etree._Element, url: str) -> str:
    for element in [*reversed(list(entry.iterancestors())), entry]:
        if base := element.get(_XML_BASE):
            url = clean_address(base, url)
    return url


def _plain(parent: etree._Element, path: str) -> str:
    element = parent.find(path)
    if element is None:
        return ""
    text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    return fragment_text(text) if "<" in text or "&" in text else tidy(text)
