"""Recognises, without parsing it, a page in which only the tokens that no one sees have changed.

Firewalls and frameworks put a new token in each answer: in a script, a comment or a hidden field. Masking writes zeros
over the letters and digits there, and keeps the length and every other byte. Two pages with one masked hash then have
the same tree. A pattern can mistake text for a script, so the hash counts only after a full reading has confirmed it.
"""

import hashlib
import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ingestion.reading.html.tree import Tags

_HIDING_PLACE = re.compile(
    rb"<(?=[sSiI!])(?i:"
    rb"script(?P<attributes>(?:\s[^<>]*+)?)>(?P<script>[^<]*+(?:<(?!/script[\s/>])[^<]*+)*+)"
    rb"|input(?P<input>\s[^<>]*+)>"
    rb"|!--(?P<comment>[^<>]*?)-->"
    # These two are only stepped over: what looks like a tag inside them is none.
    rb"|!--[^>]*+(?:(?<!--)>[^>]*+)*+"
    rb"|style[\s>][^<]*+(?:<(?!/style[\s/>])[^<]*+)*+"
    rb")"
)
_NONCE = re.compile(rb'\snonce="([^"]*)"')
_HIDDEN = re.compile(rb'\stype="hidden"')
_VALUE = re.compile(rb'\svalue="([^"]*)"')
# A cloaked e-mail address, a charset's label and a nested script each change how the page is read.
_WORDS_THAT_MATTER = (b"cloak", b"charset", b"encoding", b"<script")
_TOKEN_CHARACTERS = f"{string.ascii_letters}{string.digits}+/=_-".encode()
_ZEROS = bytes.maketrans(_TOKEN_CHARACTERS, b"0" * len(_TOKEN_CHARACTERS))


class _Span(NamedTuple):
    kind: str
    start: int
    text: bytes


def masked_sha256(data: bytes) -> str:
    """Empty when there is nothing to mask."""
    return _hash(data, list(_spans(data)))


def confirmed_masked_sha256(data: bytes, tags: Tags, shown: list[str]) -> str:
    """Empty unless the page's tree has each span where the pattern saw it. `shown` is all that the page shows."""
    spans = list(_spans(data))
    masked = Counter((kind, text.decode().replace("\r", "")) for kind, _, text in spans if kind in ("script", "input"))
    in_tree = Counter(("script", (each.text or "").replace("\r", "")) for each in tags["script"])
    in_tree.update(("input", each.get("value", "")) for each in tags["input"] if each.get("type") == "hidden")
    shows_a_comment = any(span.kind == "comment" for span in spans) and "<!--" in "".join(shown)
    return _hash(data, spans) if masked <= in_tree and not shows_a_comment else ""


def _spans(data: bytes) -> Iterator[_Span]:
    for found in _HIDING_PLACE.finditer(data):
        kind = found.lastgroup
        if kind == "script" and (nonce := _NONCE.search(data, *found.span("attributes"))):
            yield from _if_maskable(_Span("nonce", nonce.start(1), nonce[1]))
        if kind in ("script", "comment"):
            yield from _if_maskable(_Span(kind, found.start(kind), found[kind]))
        elif kind and _HIDDEN.search(found[kind]) and (value := _VALUE.search(data, *found.span(kind))):
            yield from _if_maskable(_Span(kind, value.start(1), value[1]))


def _if_maskable(span: _Span) -> Iterator[_Span]:
    text = span.text.lower()
    if text.strip() and text.isascii() and not any(word in text for word in _WORDS_THAT_MATTER):
        yield span


def _hash(data: bytes, spans: list[_Span]) -> str:
    if not spans:
        return ""
    digest, page, done = hashlib.sha256(), memoryview(data), 0
    for _, start, text in spans:
        digest.update(page[done:start])
        digest.update(text.translate(_ZEROS))
        done = start + len(text)
    digest.update(page[done:])
    # Zeros in a place that was not masked must not pass for a masked place.
    digest.update(repr([(start, len(text)) for _, start, text in spans]).encode())
    return digest.hexdigest()
