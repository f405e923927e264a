"""The stretch of a passage that shows why it was found."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from ingestion.search.entries import roots_in
from ingestion.search.query import Query
from ingestion.search.roots import root_of
from ingestion.search.words import fold_token

TOKENS_SHOWN = 50
TOKENS_BEFORE = 12

_EDGES = re.compile(r"([^\w§%]*)(.*?)([^\w§%\u0300-\u036f]*)")


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]

    @property
    def parts(self) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether it is highlighted."""
        cuts = [0, *(cut for highlight in self.highlights for cut in highlight), len(self.text)]
        return [(self.text[cuts[n] : cuts[n + 1]], n % 2 == 1) for n in range(len(cuts) - 1)]


def snippet(text: str, query: Query, roots: Collection[str] = ()) -> Snippet:
    """Words of these `roots` are marked too."""
    tokens = text.split()
    found = _marked_tokens(tokens, query, roots)
    start = _best_start(found, len(tokens))
    shown = "… " if start else ""
    highlights: list[tuple[int, int]] = []
    for number, token in enumerate(tokens[start : start + TOKENS_SHOWN], start):
        if number in found:
            first, last = _letters_of(token[:200])
            begins = len(shown) + first
            if highlights and number - 1 in found:
                begins = highlights.pop()[0]
            highlights.append((begins, len(shown) + last))
        shown += token[:200] + " "
    return Snippet(shown + "…" if start + TOKENS_SHOWN < len(tokens) else shown.rstrip(), highlights)


def marks_in(text: str, query: Query, roots: Collection[str] = ()) -> list[tuple[int, int]]:
    """Where each word of a match starts and ends in the whole text."""
    tokens = list(re.finditer(r"\S+", text))
    found = [tokens[number] for number in sorted(_marked_tokens([token[0] for token in tokens], query, roots))]
    spans = [(token.start(), *_letters_of(token[0])) for token in found]
    return [(at + start, at + end) for at, start, end in spans if start < end]


def _marked_tokens(tokens: Sequence[str], query: Query, roots: Collection[str] = ()) -> dict[int, str]:
    """For each token that is part of a match, which of the things wanted it matched."""
    folded = list(map(fold_token, tokens))
    ends, words = list(accumulate(map(len, folded))), "".join(folded) + " "
    found: dict[int, str] = {}
    for number, token in enumerate(folded) if roots else ():
        found |= [(number, root) for root in roots_in(token) if root in roots]
    for term in query.wanted:
        for match in term.regex.finditer(words):
            first, last = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1)
            found.update(dict.fromkeys(range(first, last + 1), root_of(term.words)))
    return found


def _letters_of(token: str) -> tuple[int, int]:
    """Where a token starts and ends, without the punctuation around it."""
    edges = _EDGES.fullmatch(token)
    return edges.span(2) if edges else (0, len(token))


def _best_start(found: dict[int, str], total: int) -> int:
    """The earliest window that shows the most of what was wanted."""
    latest = max(total - TOKENS_SHOWN, 0)
    starts = [0, *(min(max(number - TOKENS_BEFORE, 0), latest) for number in sorted(found)[:100])]
    return max(starts, key=lambda start: len({found[n] for n in range(start, start + TOKENS_SHOWN) if n in found}))
