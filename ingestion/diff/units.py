"""The provisions in force, as the diff handles them, and which of them differ."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, groupby

from ingestion.diff.alignment import gaps
from ingestion.diff.reflow import without_reflow
from ingestion.diff.words import wording
from ingestion.reading.model import Provision
from ingestion.reading.structure.labels import label_of, without_label
from ingestion.reading.structure.notes import notes_in, revokes, without_notes
from ingestion.reading.structure.prose import CELL_BOUNDARY

# This many words in a row are the same passage, wherever the paragraphs break.
PASSAGE_WORDS = 8
# Joining copies the text so far, so it stops short of costing quadratic time.
_JOINED_CHARS = 20_000


@dataclass(eq=False)
class Unit:
    """A provision that has no identical one in the same place on the other side."""

    path: str
    article: str | None
    text: str
    gap: int  # which stretch of differences it lies in
    akin: "Unit | None" = None  # of an old unit: the new one that has most of its words

    @cached_property
    def words(self) -> list[str]:
        return wording(self.text)

    @cached_property
    def address(self) -> tuple[str, str] | None:
        """What names this provision and no other; plain paragraphs under a heading have nothing of the kind."""
        label = label_of(self.text)
        if self.article or (label and self.path.endswith(label.name)):
            return self.path, ""
        return (self.path, label.name) if label else None

    @cached_property
    def enacted(self) -> str:
        """The wording without label or editorial notes, in a form fit for comparing."""
        return " ".join(wording(without_label(without_notes(self.text)))).strip(" .")

    @cached_property
    def notes(self) -> list[str]:
        return notes_in(self.text)

    @cached_property
    def is_revoked(self) -> bool:
        """Whether all that is left is the word that it was revoked."""
        is_empty = sum(map(str.isalnum, self.enacted)) <= 2  # a stray letter that the strike missed, or "; ou"
        return any(map(revokes, self.notes)) if is_empty else revokes(self.enacted)


def differing_units(old: list[Provision], new: list[Provision]) -> tuple[list[Unit], list[Unit]]:
    """Return what is left of each side once the text in force that they share, however paragraphed, is set aside."""
    before, after = _in_force(old), _in_force(new)
    stretches = without_reflow(before, after, gaps(_identities(before), _identities(after)))
    gone: list[Unit] = []
    come: list[Unit] = []
    for at, gap in enumerate(stretches):
        olds, news = ([Unit(*provision[:3], at) for provision in side] for side in (before[gap.old], after[gap.new]))
        for was, now in _kindred(olds, news):
            if _running_words(was) != _running_words(now):
                was, now = _joined(was), _joined(now)
                if len(was) == len(now) == 1:
                    was[0].akin = now[0]
                gone += was
                come += now
    return gone, come


def _in_force(provisions: list[Provision]) -> list[Provision]:
    """Return the text in force, with the pieces that struck wording cut a provision into put back together."""
    whole: list[Provision] = []
    for provision in provisions:
        if not provision.in_force:
            continue
        if provision.article and whole and provision.path == whole[-1].path and len(whole[-1].text) < _JOINED_CHARS:
            whole[-1] = provision._replace(text=f"{whole[-1].text}\n{provision.text}")
        else:
            whole.append(provision)
    return whole


def _identities(provisions: list[Provision]) -> list[object]:
    # Outside articles the path is only context: a new heading changes nothing below it.
    return [provision if provision.article else provision.text for provision in provisions]


def _kindred(olds: list[Unit], news: list[Unit]) -> Iterator[tuple[list[Unit], list[Unit]]]:
    """Cut a stretch of differences into groups of paragraphs that share their words."""
    for gap in gaps(*([" ".join(unit.words) for unit in side] for side in (olds, news))):
        was, now = olds[gap.old], news[gap.new]
        done_old = done_new = 0
        for first_old, last_old, first_new, last_new in _groups(_links(was, now)) if was and now else ():
            yield from _alone(was[done_old:first_old], now[done_new:first_new])
            done_old, done_new = last_old + 1, last_new + 1
            yield was[first_old:done_old], now[first_new:done_new]
        yield from _alone(was[done_old:], now[done_new:])


def _alone(olds: list[Unit], news: list[Unit]) -> Iterator[tuple[list[Unit], list[Unit]]]:
    yield from (([unit], []) for unit in olds)
    yield from (([], [unit]) for unit in news)


def _links(olds: list[Unit], news: list[Unit]) -> list[tuple[int, int]]:
    """Return, in order, the pairs of paragraphs that share a passage, or most of the shorter one's words."""
    was, now = _words(olds), _words(news)
    old_ends, new_ends = (list(accumulate(len(unit.words) for unit in side)) for side in (olds, news))
    shared: Counter[tuple[int, int]] = Counter()
    certain = set()
    x = y = 0
    for old_gap, new_gap in [*gaps(was, now), (slice(len(was), 0), slice(len(now), 0))]:
        is_passage = old_gap.start - x >= PASSAGE_WORDS or old_gap.start - x == len(was) == len(now)
        while x < old_gap.start:
            i, j = bisect_right(old_ends, x), bisect_right(new_ends, y)
            run = min(old_gap.start - x, old_ends[i] - x, new_ends[j] - y)
            shared[i, j] += run
            if is_passage:
                certain.add((i, j))
            x, y = x + run, y + run
        x, y = old_gap.stop, new_gap.stop
    return [
        (i, j)
        for (i, j), count in shared.items()
        if (i, j) in certain or count > 0.6 * min(len(olds[i].words), len(news[j].words))
    ]


def _groups(links: list[tuple[int, int]]) -> list[list[int]]:
    """Join the links that have a paragraph in common; a group is its first and last old, then first and last new."""
    groups: list[list[int]] = []
    for i, j in links:
        if groups and (i == groups[-1][1] or j == groups[-1][3]):
            groups[-1][1], groups[-1][3] = i, j
        else:
            groups.append([i, i, j, j])
    return groups


def _joined(units: list[Unit]) -> list[Unit]:
    """Make one unit of the paragraphs that a group has under one path; table rows and list entries stay apart."""
    starts = accumulate(unit.address is not None or CELL_BOUNDARY in unit.text for unit in units)
    joined = []
    for _, pairs in groupby(zip(starts, units, strict=True), lambda pair: (pair[0], pair[1].path)):
        first, *rest = (unit for _, unit in pairs)
        text = "\n".join(unit.text for unit in (first, *rest))
        joined.append(Unit(first.path, first.article, text, first.gap) if rest else first)
    return joined


def _running_words(units: list[Unit]) -> list[str]:
    """The words of neighbouring paragraphs read as one text, where the boundary between two table rows shows."""
    return units[0].words if len(units) == 1 else wording("\n".join(unit.text for unit in units))


def _words(units: Iterable[Unit]) -> list[str]:
    return list(chain.from_iterable(unit.words for unit in units))
