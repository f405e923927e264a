"""Text as the index holds it: words without case, accents or punctuation. Done here, so no locale has a say."""

import re

from ingestion.reading.folding import fold_letters
from ingestion.reading.structure.address import Address, part_key

LONGEST_WORD = 60
TOKENS_REMEMBERED = 100_000

_ORDINAL_SIGN = re.compile(r"[ºª°]s?")
_TYPED_ORDINAL = re.compile(r"(?<=\d)[oa]\b")
_WORD = re.compile(r"(?<!\d\.)\d{1,3}(?:\.\d{3})+(?!\.?\d)|\d+|[^\W\d_]+|§")


class _Folded(dict[str, str]):
    """A cache of folded tokens. Tokens repeat, and a dictionary is faster than `lru_cache`."""

    def __missing__(self, token: str) -> str:
        if len(self) >= TOKENS_REMEMBERED:
            self.clear()
        plain = fold_letters(_ORDINAL_SIGN.sub(" ", token))
        words = _WORD.findall(_TYPED_ORDINAL.sub("", plain))
        folded = self[token] = "".join([" " + word.replace(".", "")[:LONGEST_WORD] for word in words])
        return folded


# The words, if any, in a stretch of text without spaces, each after a space.
fold_token = _Folded().__getitem__


def fold(text: str) -> str:
    """Return the words of a text: "Resolução nº 1.000/2021" gives "resolucao n 1000 2021"."""
    return "".join(map(fold_token, text.split()))[1:]


def title_term(word: str) -> str:
    """How a word of a document's title is indexed, with its first passage."""
    return f"^{word}"


def address_term(address: Address) -> str:
    """Indexed with the passage at this address, so that it is found ahead of those that cite it. Empty for none."""
    name = f"art {address.article}" if address.article else address.item.replace(".", " ")
    words = fold(name or " ".join(map(part_key, address.parts[-1:]))).split()
    return "=" + ".".join(word.lstrip("0") or word for word in words) if words else ""


def source_term(source_id: int) -> str:
    """Indexed with every passage, so that the index itself narrows a search to a source."""
    return f"@{source_id}"
