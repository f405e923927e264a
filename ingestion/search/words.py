"""Text as the index holds it: words without case, accents or punctuation. Done here, so no locale has a say."""

import re
import unicodedata
from functools import lru_cache

LONGEST_WORD = 60

_UNWRITTEN = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
_ORDINAL_SIGN = re.compile(r"[ºª°]s?")
_TYPED_ORDINAL = re.compile(r"(?<=\d)[oa]\b")
_WORD = re.compile(r"(?<!\d\.)\d{1,3}(?:\.\d{3})+(?!\.?\d)|\d+|[^\W\d_]+|§")


def fold(text: str) -> str:
    """ "Resolução nº 1.000/2021" gives "resolucao n 1000 2021"."""
    return " ".join(filter(None, map(fold_token, text.split())))


@lru_cache(maxsize=100_000)
def fold_token(token: str) -> str:
    """The words, if any, in a stretch of text without spaces."""
    plain = _UNWRITTEN.sub("", unicodedata.normalize("NFKD", _ORDINAL_SIGN.sub(" ", token)).casefold())
    return " ".join(word.replace(".", "")[:LONGEST_WORD] for word in _WORD.findall(_TYPED_ORDINAL.sub("", plain)))


def title_term(word: str) -> str:
    """How a word of a document's title is indexed, with its first passage."""
    return f"^{word}"


def source_term(source_id: int) -> str:
    """Indexed with every passage, so that the index itself narrows a search to a source."""
    return f"@{source_id}"
