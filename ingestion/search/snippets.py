"""The stretch of a passage that shows why it was found."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ingestion.search.query import Query
from ingestion.search.words import fold_token

TOKENS_SHOWN = 50
TOKENS_BEFORE = 12

_EDGES = re.compile(r"([^\w§]*)(.*?)([^\w§\u0300-\u036f]*)")


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]

    @property
    def parts(self) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether it is highlighted."""
        cuts = [0, *(cut for highlight in self.highlights for cut in highlight), len(self.text)]
        return [(self.text[cuts[n] : cuts[n + 1]], n % 2 == 1) for n in range(len(cuts) - 1)]


def snippet(text: str, query: Query) -> Snippet:
    tokens = text.split()
    found = _found(tokens, query)
    start = _best_start(found, len(tokens))
    shown = "… " if start else ""
    highlights: list[tuple[int, int]] = []
    for number, token in enumerate(tokens[start : start + TOKENS_SHOWN], start):
        if number in found and (edges := _EDGES.fullmatch(token[:200])):
            begins = len(shown) + edges.start(2)
            if highlights and number - 1 in found:
                begins = highlights.pop()[0]
            highlights.append((begins, len(shown) + edges.end(2)))
        shown += token[:200] + " "
    return Snippet(shown + "…" if start + TOKENS_SHOWN < len(tokens) else shown.rstrip(), highlights)


def _found(tokens: Sequence[str], query: Query) -> dict[int, int]:
    """For each token that is part of a match, which of the things wanted it matched."""
    folded = list(map(fold_token, tokens))
    ends, terms = list(accumulate(map(len, folded))), "".join(folded) + " "
    found = {}
    for which, spellings in enumerate(query.wanted):
        pattern = "|".join(sorted(spellings, key=len, reverse=True)).replace("_", ".")
        for match in re.finditer(f" (?:{pattern})(?= )", terms):
            first, last = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1)
            found.update(dict.fromkeys(range(first, last + 1), which))
    return found


def _best_start(found: dict[int, int], total: int) -> int:
    """The earliest window that shows the most of what was wanted."""
    latest = max(total - TOKENS_SHOWN, 0)
    starts = [0, *(min(max(number - TOKENS_BEFORE, 0), latest) for number in sorted(found)[:100])]
    return max(starts, key=lambda start: len({found[n] for n in range(start, start + TOKENS_SHOWN) if n in found}))
