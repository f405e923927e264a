"""Line up two sequences in bounded time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

# The exact alignment takes one bit of memory, and time to match, for each pair of items.
EXACT_PAIRS = 64_000_000
# Longer stretches are first cut at runs of this many items that occur once on each side.
ANCHOR_WIDTHS = (1, 4, 16)


class Gap(NamedTuple):
    old: slice
    new: slice


def gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Gap]:
    """Return the stretches that differ, in order; all that lies between them is equal."""
    codes: dict[Hashable, int] = {}
    a, b = ([codes.setdefault(item, len(codes)) for item in side] for side in (old, new))
    return list(_gaps(a, b, 0, len(a), 0, len(b), ANCHOR_WIDTHS))


def _gaps(a: list[int], b: list[int], i: int, m: int, j: int, n: int, widths: tuple[int, ...]) -> Iterator[Gap]:
    while i < m and j < n and a[i] == b[j]:
        i, j = i + 1, j + 1
    while i < m and j < n and a[m - 1] == b[n - 1]:
        m, n = m - 1, n - 1
    if i == m and j == n:
        return
    if (m - i) * (n - j) <= EXACT_PAIRS:
        runs = [(run.a, run.b, run.size) for run in Indel.editops(a[i:m], b[j:n]).as_matching_blocks()]
        x = y = 0
        for next_x, next_y, size in runs:
            if next_x > x or next_y > y:
                yield Gap(slice(i + x, i + next_x), slice(j + y, j + next_y))
            x, y = next_x + size, next_y + size
    elif widths:
        x, y = i, j
        for anchor_x, anchor_y in _anchors(a[i:m], b[j:n], widths[0]):
            if i + anchor_x > x or j + anchor_y > y:
                yield from _gaps(a, b, x, i + anchor_x, y, j + anchor_y, widths[1:])
            x, y = i + anchor_x + 1, j + anchor_y + 1
        yield from _gaps(a, b, x, m, y, n, widths[1:])
    else:
        # No run is unique, so both sides are halved. That is less exact, but always ends.
        x, y = (i + m) // 2, (j + n) // 2
        yield from _gaps(a, b, i, x, j, y, ())
        yield from _gaps(a, b, x, m, y, n, ())


def _anchors(a: list[int], b: list[int], width: int) -> list[tuple[int, int]]:
    """Return the longest ordered chain of positions at which both sides hold the same unique run."""
    in_a, in_b = _unique_runs(a, width), _unique_runs(b, width)
    pairs = [(x, in_b[run]) for run, x in in_a.items() if run in in_b]
    tails: list[int] = []
    ranks = []
    for _, y in pairs:
        rank = bisect_left(tails, y)
        tails[rank : rank + 1] = [y]
        ranks.append(rank)
    chain: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(tails) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _unique_runs(items: list[int], width: int) -> dict[tuple[int, ...], int]:
    runs = list(zip(*(items[start:] for start in range(width)), strict=False))
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}
