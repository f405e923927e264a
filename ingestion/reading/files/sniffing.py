"""Tell a file's format from its bytes alone, since addresses and Content-Type headers are often wrong."""

import io
import re
import zlib

from ingestion.reading.files.delimited import find_delimiter

GZIP = b"\x1f\x8b\x08"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_HEAD = 8192
_LONGEST_PROLOG = 1 << 18

_PADDING = rb"(?:[\s\x00]|\xef\xbb\xbf)*+"
_FIRST_ELEMENT = re.compile(
    _PADDING + rb"(?:(?:<\?[^>]*+>|<!--.*?-->|<!doctype\s+(?!html)[^>\[]*+(?:\[.*?\]\s*)?>)\s*+)*+"
    rb"<(?:!doctype\s+|[\w.-]+:)?([a-z_\x80-\xff][\w.\x80-\xff-]*+)(?=[\s/>]|\Z)",
    re.I | re.S,
)
_XML_DECLARATION = re.compile(_PADDING + rb"<\?xml\s")
_SIGNATURE = re.compile(
    _PADDING + rb"(?:(?P<pdf>%PDF-)|(?P<rtf>\{\\rtf)"
    rb'|(?P<json>(?=[\[{])(?:\[\s*)*+(?:\{\s*["}]|'
    rb'(?:"[^"]*"|-?\d[\d.eE+-]*|true|false|null|)\s*(?:,|\]\s*(?:[,\]]|\Z)))))'
)
_LATE_PDF = re.compile(rb"%PDF-\d\.\d\s.{0,200}?\d+ \d+ obj", re.S)
_PAGE_TAG = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I)
_COMMON_TAG = re.compile(
    rb"<(?:p|br|div|span|h[1-6]|td|li|font|script|meta)(?:\s*/?>|\s+[a-z-]+=)|<a\s+href|</(?:a|b|i|em|strong)>", re.I
)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PAGE_ROOTS = frozenset(b"html head body div p".split())
_FRAGMENT_ROOTS = frozenset(
    b"a article aside b base big blockquote br button center code dl em embed font footer form frameset h1 h2 h3 h4 h5"
    b" h6 header hr i iframe img input label li link main meta nav noscript ol pre s script section small span strike"
    b" strong style table tbody td title tr u ul".split()
)
_FEED_ROOTS = frozenset({b"urlset", b"sitemapindex", b"rss", b"feed"})
_OFFICE_PARTS = {b"word/document": "docx", b"xl/workbook": "xlsx", b"ppt/presentation": "pptx"}
# A password turns any modern Office file into a container with this stream; the DOCX reader explains it.
_OLE_STREAMS = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "EncryptedPackage": "docx"}


def sniff(data: bytes) -> str:
    """Name the format: "html", "feed", a key of `formats.READERS`, or "unknown"."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(data)
    if data.startswith(OLE):
        return _ole_format(data)
    if data.startswith(GZIP):
        return _gzip_format(data)
    if encoding := wide_encoding(data):
        data = data[:_LONGEST_PROLOG].decode(encoding, "ignore").encode()
    return _markup_format(data) or _text_format(data[:_HEAD])


def wide_encoding(data: bytes) -> str:
    """The UTF-16 or UTF-32 flavour that the first bytes show, if any."""
    if data.startswith((b"\xff\xfe\0\0", b"\0\0\xfe\xff")):
        return "utf-32"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    even, odd = data[0:16:2], data[1:16:2]
    if odd == bytes(8) and 0 not in even:
        return "utf-16-le"
    return "utf-16-be" if even == bytes(8) and odd and 0 not in odd else ""


def _markup_format(data: bytes) -> str:
    first = _FIRST_ELEMENT.match(data, 0, _LONGEST_PROLOG)
    if not first:
        return ""
    root = first[1].lower()
    if root in _PAGE_ROOTS:
        return "html"
    head = data[first.start(1) : first.end() + _HEAD].partition(b"<![CDATA[")[0]
    if root in _FEED_ROOTS or (root == b"rdf" and b"purl.org/rss/" in head):
        return "feed"
    if _XML_DECLARATION.match(data):
        return "xml"
    encloses_all = b"-" not in root and data[-200:].rstrip().endswith(first[1] + b">")
    if root in _FRAGMENT_ROOTS or _PAGE_TAG.search(head) or (_COMMON_TAG.search(head) and not encloses_all):
        return "html"
    return "pdf" if _LATE_PDF.search(head) else "xml"


def _text_format(head: bytes) -> str:
    if signature := _SIGNATURE.match(head):
        return str(signature.lastgroup)
    if _LATE_PDF.search(head, 0, 1300):
        return "pdf"
    if not head.removeprefix(b"\xef\xbb\xbf").strip() or head.lstrip().startswith(b"<!--") or _PAGE_TAG.search(head):
        return "html"
    if len(_BINARY.findall(head)) * 50 > len(head):
        return "unknown"
    if find_delimiter(head.decode("latin-1")):
        return "csv"
    return "html" if _COMMON_TAG.search(head) else "txt"


def _zip_format(data: bytes) -> str:
    # Searching the central directory as bytes costs the same whether it lists ten members or a million.
    end = data.rfind(b"PK\x05\x06", -66_000)
    size = int.from_bytes(data[end + 12 : end + 16], "little")
    directory = data[max(end - size - 128, 0) : end] if end > 0 else b""
    if b"[Content_Types].xml" in directory:
        return next((name for part, name in _OFFICE_PARTS.items() if part in directory), "zip")
    if b"META-INF/manifest.xml" in directory and b"content.xml" in directory:
        return _open_document_format(data) if size < 1 << 20 else "zip"
    return "zip"


def _open_document_format(data: bytes) -> str:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if archive.getinfo("mimetype").compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                return "zip"
            return "ods" if b"spreadsheet" in archive.open("mimetype").read(100) else "odt"
    except Exception:  # whatever is wrong with the archive, its reader will say
        return "zip"


def _ole_format(data: bytes) -> str:
    # A document's own stream is listed before those of the objects embedded in it.
    directory = (int.from_bytes(data[48:52], "little") + 1) * (4096 if data[30:31] == b"\x0c" else 512)
    for start, end in ((directory, directory + _HEAD), (0, len(data))):
        places = {data.find(f"{stream}\0".encode("utf-16-le"), start, end): stream for stream in _OLE_STREAMS}
        if entries := [place for place in places if place % 128 == 0]:
            return _OLE_STREAMS[places[min(entries)]]
    return "unknown"


def _gzip_format(data: bytes) -> str:
    try:
        head = zlib.decompressobj(wbits=31).decompress(data[: 8 * _HEAD], _HEAD)
    except zlib.error:
        return "unknown"
    return "feed" if _markup_format(head) == "feed" else "zip"
