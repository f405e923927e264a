"""Whether the bytes are a whole file or page, as far as their format lets one tell."""

import re
import struct
import zlib
from hashlib import sha256

from ingestion.reading.feeds import without_warnings
from ingestion.reading.files.limits import MAX_EXPANDED_BYTES, MB
from ingestion.reading.files.sniffing import GZIP, OLE, sniff, wide_encoding
from ingestion.reading.model import Reading
from ingestion.reading.script_errors import closing_error

CLOSED = "closed"  # the trait of a web page that has its end tags
CUT_PAGE = "A página chegou sem o seu final. A conexão ou o programa que a gera pode ter parado no meio."
CUT_FILE = "O arquivo está incompleto: falta o seu final. O envio dele ao site pode não ter terminado."

_TEXT_FORMATS = ("html", "txt", "csv", "json", "xml", "feed")
_PADDING = bytes(32)  # an upload may reserve the file's whole size, and fill it from the start
_BLANK = re.compile(rb"(?:\xef\xbb\xbf)?[\s\0]*+\Z")
_PAGE_END_BYTES = 4096

_PDF_GOES_ON = re.compile(rb"\d+ \d+ obj\b|\bend(?:obj|stream)\b|\A\s*(?:xref|trailer|(?:\d[\d obj]*|xr?e?)[\s\0]*\Z)")
_PDF_DECLARED_SIZE = re.compile(rb"/Linearized\b[^>]*?/L\s+(\d{1,12})")
_PDF_PREVIOUS_TABLE = re.compile(rb"/Prev\s+(\d{1,12})")
_ZIP_END, _ZIP64_LOCATOR = b"PK\x05\x06", b"PK\x06\x07"
_OLE_FREE, _OLE_ROOT = b"\xff", 5
_PICTURE_ENDS = {b"\x89PNG\r\n\x1a\n": b"IEND\xaeB`\x82", b"\xff\xd8\xff": b"\xff\xd9"}
_SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)', re.DOTALL)
_XML_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<([A-Za-z_\x80-\xff][^\s/>]*+)[^>]*+>?", re.DOTALL)
_ENDS_INSIDE_ELEMENT = re.compile(rb"<(?:/?[a-z][^<>]*+|/?|(?:p|a|li|td|span|div|h\d)\b[^<>]*+>\s*+[^<]++)\Z")


def with_completeness(reading: Reading, data: bytes) -> Reading:
    if reading.format == "html" and _is_closed(data):
        reading.traits |= {CLOSED}
    if reason := _why_incomplete(data, reading):
        # A cut file may read just as the last whole one did, and must not pass for it.
        reading.fingerprint = sha256(f"incomplete {reading.fingerprint}".encode()).hexdigest()
        reading.incomplete = reason
    return reading


def _why_incomplete(data: bytes, reading: Reading) -> str:
    if _BLANK.match(data):
        return "A resposta veio vazia."
    if data.startswith(GZIP):
        return CUT_FILE if reading.unreadable and _is_cut_gzip(data) else ""
    if reading.format not in _TEXT_FORMATS:
        return CUT_FILE if _is_cut_file(data, reading) else ""
    if encoding := wide_encoding(data):
        data = data.decode(encoding, "ignore").encode()
    is_page = reading.format == "html"
    holds_plain_text = is_page or reading.unreadable or reading.format in ("txt", "csv")
    if holds_plain_text and (error := closing_error(data, is_left_open=lambda: is_page and _is_left_open(data))):
        return f"O conteúdo termina em um erro do programa que o gera: “{error}”"
    if is_page:
        return CUT_PAGE if CLOSED not in reading.traits and _is_cut_page(data) else ""
    return CUT_FILE if _is_cut_text(data, reading) else ""


def _is_closed(page: bytes) -> bool:
    end = page.rstrip(b"\0")[-_PAGE_END_BYTES:].lower()
    return b"</html" in end or b"</body" in end


def _is_left_open(page: bytes) -> bool:
    """Whether the page lacks its end tag. An error report inside it may bring an <html> and </html> of its own."""
    if _is_closed(page):
        return page.count(b"<html") > max(page.count(b"</html"), 1)
    return b"<html" in page[:_PAGE_END_BYTES].lower()


def _is_cut_page(page: bytes) -> bool:
    """End tags are optional, so only a page that otherwise writes them can be seen to stop in the middle."""
    if page.endswith(_PADDING):
        return True
    writes_end_tags = b"</head>" in page and any(tag in page for tag in (b"</p>", b"</div>", b"</td>", b"</li>"))
    return writes_end_tags and b"</html" not in page and bool(_ENDS_INSIDE_ELEMENT.match(page, page.rfind(b"<")))


def _is_cut_text(data: bytes, reading: Reading) -> bool:
    if reading.format == "json":
        return bool(reading.unreadable) and _leaves_brackets_open(_JSON_STRING.sub(b"", data))
    if reading.format in ("xml", "feed"):
        root = next((tag for tag in _XML_ROOT.finditer(without_warnings(data)) if tag[1]), None)
        return root is None or not (root[0].endswith(b"/>") or re.search(rb"</%b\s*>" % re.escape(root[1]), data))
    return data.endswith(_PADDING)


def _leaves_brackets_open(data: bytes) -> bool:
    return data.count(b"{") + data.count(b"[") > data.count(b"}") + data.count(b"]")


def _is_cut_file(data: bytes, reading: Reading) -> bool:
    if reading.format == "pdf":
        return _is_cut_pdf(data)
    if reading.format == "rtf":
        return bool(reading.unreadable) and _leaves_brackets_open(re.sub(rb"\\.|[\[\]]", b"", data))
    if data.startswith(b"PK"):
        return data[2:4] == b"\x03\x04" and _is_cut_zip(data)
    if data.startswith(OLE):
        return _is_cut_ole(data)
    if data.startswith(_SEVEN_ZIP):
        return len(data) < 32 or len(data) < 32 + sum(struct.unpack_from("<QQ", data, 12))
    if data.endswith(_PADDING) and sniff(data.rstrip(b"\0")) in _TEXT_FORMATS:
        return True
    return any(data.startswith(start) and end not in data for start, end in _PICTURE_ENDS.items())


def _is_cut_pdf(data: bytes) -> bool:
    """Each save ends in %%EOF, and so does the first page of a linearized file. Servers append pages of their own."""
    end = data.rfind(b"%%EOF")
    if end < 0 or _PDF_GOES_ON.search(data[end + len(b"%%EOF") :]):
        return True
    declared = _PDF_DECLARED_SIZE.search(data, 0, 2048)
    if not declared or int(declared[1]) <= end:
        return False
    # A program that rewrites a linearized file may leave its old size in it, so the trailer has to agree.
    return any(int(offset) > end for offset in _PDF_PREVIOUS_TABLE.findall(data, 0, end))


def _is_cut_zip(data: bytes) -> bool:
    """The last record says where the directory lies. That of a ZIP stored inside this one points elsewhere."""
    end = data.rfind(_ZIP_END)
    if end < 0 or len(data) < end + 22:
        return True
    size, start = struct.unpack_from("<II", data, end + 12)
    return start + size != end and data[end - 20 : end - 16] != _ZIP64_LOCATOR


def _is_cut_ole(data: bytes) -> bool:
    """DOC and XLS files are made of sectors, and list those in use in a table."""
    if len(data) < 512:
        return True
    size = 4096 if data[30] == 12 else 512

    def sector(number: int) -> bytes:
        return data[(number + 1) * size : (number + 2) * size]

    tables, directory = struct.unpack_from("<II", data, 44)
    parts = [sector(number) for number in struct.unpack_from("<109I", data, 76)[:tables]]
    if not all(len(part) == size and any(part) for part in parts) or sector(directory)[66:67] != bytes([_OLE_ROOT]):
        return bool(parts)
    last_in_use = (len(b"".join(parts).rstrip(b"\0").rstrip(_OLE_FREE)) - 1) // 4
    return not sector(last_in_use)


def _is_cut_gzip(data: bytes) -> bool:
    inflater = zlib.decompressobj(wbits=31)
    rest = data
    try:
        for _ in range(MAX_EXPANDED_BYTES // (8 * MB)):
            if not inflater.decompress(rest, 8 * MB) or inflater.eof:
                return not inflater.eof
            rest = inflater.unconsumed_tail
    except zlib.error:
        return data.endswith(_PADDING)
    return False
