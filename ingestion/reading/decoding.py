"""Bytes into text."""

import codecs
import re
from typing import Any

_DECLARED = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
# Labels worth obeying. Western ones are too often wrong, and UTF-8 then windows-1252 reads them all.
_OTHER_SCRIPTS = re.compile(
    r"windows-125[013-8]|iso-8859-(?:[2-9]|1[0-6])|koi8-[ru]|shift.jis|euc-..|gb\w+|big5|macintosh|(?:ibm|cp)\d{3}",
    re.IGNORECASE,
)
_UTF8_ACCENT = re.compile(rb"\xc3[\x80-\xbf]")


def decode(data: bytes, override: str = "", content_type: str = "") -> tuple[str, str]:
    """Return the text and the name of the charset that read it."""
    from bs4.dammit import UnicodeDammit

    label = _DECLARED.search(f"{content_type} {data[:2048].decode('latin-1')}")
    declared = [label[1]] if label and _OTHER_SCRIPTS.fullmatch(label[1]) else []
    decoded = UnicodeDammit(
        data if override or declared else _without_stray_bytes(data),
        known_definite_encodings=[override] if override else [],
        user_encodings=["utf-8", *declared, "windows-1252", "iso-8859-1"],
        is_html=True,
    )
    return decoded.unicode_markup or "", (decoded.original_encoding or "").lower()


def _without_stray_bytes(data: bytes) -> bytes:
    """Repair UTF-8 text with a few windows-1252 bytes pasted in, or all of it would be read as windows-1252."""
    strays = data.decode(errors="replace").count("\ufffd") if _UTF8_ACCENT.search(data) else 0
    is_mostly_utf8 = 0 < strays <= len(_UTF8_ACCENT.findall(data))
    return data.decode(errors="as-cp1252").encode() if is_mostly_utf8 else data


def _as_cp1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as-cp1252", _as_cp1252)
