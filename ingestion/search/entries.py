"""What the index holds of a passage. Raise `indexing.EDITION` when the same passage would give another entry."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from operator import xor
from typing import NamedTuple
from zlib import crc32

from ingestion.reading.structure import Passage, address_of
from ingestion.reading.structure.address import Address, part_key
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.inflection import STOP_WORDS
from ingestion.search.roots import root_of
from ingestion.search.words import Remembered, fold, spaced

# Each pair of neighbouring words is indexed under one of these, so that a phrase of common words reads few passages.
# A term for each distinct pair would make the index several times slower to write.
PAIR_TERMS = 2048
REPEATS_TO_STAND_OUT = 3
OPENING = "^"  # indexed with a document's first passage

_LABEL = re.compile(
    "|".join([*map(root_of, "parte livro titulo capitulo secao subsecao".split()), r"art|[ivxl]+|\W|\d+"])
)
_PAIRS = [f"+{number:x}" for number in range(PAIR_TERMS)]
_as_first = Remembered(lambda root: crc32(root.encode()) % PAIR_TERMS).__getitem__
_as_second = Remembered(lambda root: (crc32(root.encode()) >> 16) % PAIR_TERMS).__getitem__
_indexed_root = Remembered(lambda word: "" if word in STOP_WORDS else root_of(word)).__getitem__


class Entry(NamedTuple):
    terms: str  # what the index finds it by, in no order
    words: str  # its text, as `spaced` gives it
    surroundings: str  # the roots of its own heading, of its lead-in and of the headings further up, between bars


def entry_of(passage: Passage, title: str, source_id: int, document_id: int) -> Entry:
    """`title` is the document's, on its first passage only."""
    words = spaced(passage.text)
    roots = roots_in(words)
    counts = Counter(roots)
    surroundings, around = _surroundings(passage.headings, passage.lead_in)
    terms = [source_term(source_id), document_term(document_id), address_term(address_of(without_repeat(passage.path)))]
    terms += [*counts, *set(pair_terms(roots)), around]
    terms += [prominent_term(root) for root, count in counts.items() if count >= REPEATS_TO_STAND_OUT]
    terms += [OPENING, *map(title_term, roots_in(fold(title)))] if title else ()
    return Entry(" ".join(filter(None, terms)), words, surroundings)


def roots_in(words: str) -> list[str]:
    """The roots of folded words, in order, without the commonest words."""
    return list(filter(None, map(_indexed_root, words.split())))


def pair_terms(roots: Sequence[str]) -> list[str]:
    return list(map(_PAIRS.__getitem__, map(xor, map(_as_first, roots), map(_as_second, roots[1:]))))


def prominent_term(root: str) -> str:
    """For a word that the passage repeats, or that its heading has: such passages are ranked first among too many."""
    return f"*{root}"


def title_term(term: str) -> str:
    """How a term is indexed when it is in the document's title. Empty for a pair, which is not."""
    return "" if term.startswith("+") else f"^{term}"


def address_term(address: Address) -> str:
    """Indexed with the passage at this address, so that it is found ahead of those that cite it. Empty for none."""
    name = f"art {address.article}" if address.article else address.item.replace(".", " ")
    words = fold(name or " ".join(map(part_key, address.parts[-1:]))).split()
    return "=" + ".".join(word.lstrip("0") or word for word in words) if words else ""


def source_term(source_id: int) -> str:
    """Indexed with every passage, so that the index itself narrows a search to a source."""
    return f"@{source_id}"


def document_term(document_id: int) -> str:
    return f"#{document_id}"


@lru_cache(maxsize=256)
def _surroundings(headings: tuple[str, ...], lead_in: str) -> tuple[str, str]:
    """What ranking reads of them, and their index terms."""
    own, lead, outer = (
        [root for root in dict.fromkeys(roots_in(fold(text))) if not _LABEL.fullmatch(root)]
        for text in ("".join(headings[-1:]), lead_in, " ".join(headings[:-1]))
    )
    return "|".join(map(" ".join, (own, lead, outer))), " ".join([*own, *map(prominent_term, own), *lead, *outer])
