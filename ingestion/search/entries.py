"""What the index holds of a passage. Raise `indexing.EDITION` when the same passage would give another entry."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from string import ascii_letters
from typing import NamedTuple
from zlib import crc32

from ingestion.reading.structure import Passage, address_of
from ingestion.reading.structure.address import Address, part_key
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.inflection import STOP_WORDS
from ingestion.search.roots import root_of
from ingestion.search.words import Remembered, fold, fold_token

# Each pair of neighbouring words is indexed under one of these, so that a phrase of common words reads few passages.
# A term for each distinct pair would make the index several times slower to write.
PAIR_TERMS = 2048
REPEATS_TO_STAND_OUT = 3
OPENING = "^"  # indexed with a document's first passage

_LABEL = re.compile(
    "|".join([*map(root_of, "parte livro titulo capitulo secao subsecao".split()), r"art|[ivxl]+|\W|\d+"])
)
# Half of a row's terms are pairs, so each is one character. Those before "À" are often words.
_PAIRS = range(ord("À"), ord("À") + PAIR_TERMS)
_RUN = re.compile("[^ ]{2,}")
# The stop words have no term, and the others are in too many passages for theirs to narrow a search.
_COMMONEST = [*sorted(STOP_WORDS), "art", "lei", "nao"]
_LETTERS = {word: ascii_letters[at] for at, word in enumerate(_COMMONEST)}

_indexed_root = Remembered(lambda word: "" if word in STOP_WORDS else root_of(word)).__getitem__
_hashed = Remembered(lambda root: chr(crc32(root.encode()) % 0x8000)).__getitem__
# Both take the words of one token. `_token_letters` has a letter for each of the commonest, and a space for any other.
_token_roots = Remembered(lambda words: tuple(roots_in(words))).__getitem__
_token_letters = Remembered(lambda words: "".join([_LETTERS.get(word, " ") for word in words.split()])).__getitem__
_pairs_in_run = Remembered(lambda run: [f"+{first}{second}" for first, second in pairwise(run)]).__getitem__


class Entry(NamedTuple):
    terms: str  # what the index finds it by, in no order
    words: str  # its text, as `spaced` gives it
    surroundings: str  # the roots of its own heading, of its lead-in and of the headings further up, between bars


def entry_of(passage: Passage, title: str, source_id: int, document_id: int) -> Entry:
    """`title` is the document's, on its first passage only."""
    tokens = list(map(fold_token, passage.text.split()))
    roots = list(chain.from_iterable(map(_token_roots, tokens)))
    counts = Counter(roots)
    surroundings, around = _surroundings(passage.headings, passage.lead_in)
    terms = [source_term(source_id), document_term(document_id), _path_term(passage.path)]
    terms += [*counts, *set(pair_terms(roots)), *common_pair_terms(tokens), around]
    terms += [prominent_term(root) for root, count in counts.items() if count >= REPEATS_TO_STAND_OUT]
    terms += [OPENING, *map(title_term, roots_in(fold(title)))] if title else ()
    return Entry(" ".join(filter(None, terms)), "".join(tokens) + " ", surroundings)


def roots_in(words: str) -> list[str]:
    """The roots of folded words, in order, without the stop words."""
    return list(filter(None, map(_indexed_root, words.split())))


def pair_terms(roots: Sequence[str]) -> Sequence[str]:
    """A character for each root and the next. The hashes are the 16-bit digits of one number, to mix all at once."""
    count = max(len(roots) - 1, 0)
    hashes = int.from_bytes("".join(map(_hashed, roots)).encode("utf-16-le"), "little")
    ones = int.from_bytes(b"\1\0" * count, "little")
    # The next hash gives its upper bits, so that the order of the two counts.
    pairs = (hashes ^ hashes >> 20) & ones * (PAIR_TERMS - 1)
    return (pairs + ones * _PAIRS.start).to_bytes(2 * count, "little").decode("utf-16-le")


def common_pair_terms(words: Iterable[str]) -> set[str]:
    """For each two of the commonest words that stand side by side among these folded ones."""
    return set(chain.from_iterable(map(_pairs_in_run, _RUN.findall("".join(map(_token_letters, words))))))


def prominent_term(root: str) -> str:
    """For a word that the passage repeats, or that its heading has: such passages are ranked first among too many."""
    return f"*{root}"


def title_term(term: str) -> str:
    """How a term is indexed when it is in the document's title. Empty for a pair, which is not."""
    is_pair = ord(term) in _PAIRS if len(term) == 1 else term.startswith("+")
    return "" if is_pair else f"^{term}"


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


@lru_cache(maxsize=1024)
def _path_term(path: str) -> str:
    return address_term(address_of(without_repeat(path)))


@lru_cache(maxsize=256)
def _surroundings(headings: tuple[str, ...], lead_in: str) -> tuple[str, str]:
    """What ranking reads of them, and their index terms."""
    own, lead, outer = (
        [root for root in dict.fromkeys(roots_in(fold(text))) if not _LABEL.fullmatch(root)]
        for text in ("".join(headings[-1:]), lead_in, " ".join(headings[:-1]))
    )
    return "|".join(map(" ".join, (own, lead, outer))), " ".join([*own, *map(prominent_term, own), *lead, *outer])
