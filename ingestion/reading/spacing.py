"""One spelling for text that looks the same."""

import re
import unicodedata
from collections.abc import Iterable

_RUN_OF_SPACES = re.compile("   *")  # two literal spaces are found twice as fast as one and a repeat
_SPACES = "\n\r\t\f\v\x1c\x1d\x1e\x1f\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_INVISIBLE = "\x00\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
# Pages converted from windows-1252 as if it were Latin-1 carry their dashes and quotes as control codes.
_MISCONVERTED = {chr(code): bytes([code]).decode("windows-1252") for code in b"\x80\x85\x91\x92\x93\x94\x95\x96\x97"}
_REPLACEMENTS = dict.fromkeys(_SPACES, " ") | dict.fromkeys(_INVISIBLE, "") | _MISCONVERTED


def tidy(text: str) -> str:
    """Collapse spacing and drop invisible characters. Each step is one scan in C."""
    for odd, plain in () if text.isprintable() else _REPLACEMENTS.items():  # none of them is printable
        if odd in text:
            text = text.replace(odd, plain)
    return unicodedata.normalize("NFC", single_spaced(text).strip())


def single_spaced(text: str) -> str:
    return _RUN_OF_SPACES.sub(" ", text)


def joined(pieces: Iterable[str]) -> str:
    """Join single-spaced pieces into single-spaced text, looking only at the seams."""
    kept = []
    after_space = False
    for piece in filter(None, pieces):
        kept.append(piece.removeprefix(" ") if after_space else piece)
        after_space = piece[-1] == " "
    return "".join(kept)
