"""How well a passage answers some words: BM25 over its text and surroundings, and then how close the words stand."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from ingestion.reading.structure import address_of
from ingestion.search.entries import roots_in
from ingestion.search.expression import all_of, any_of, one_of
from ingestion.search.lookup import Frequencies, Row
from ingestion.search.questions import Concept
from ingestion.search.roots import root_of
from ingestion.search.words import Remembered

SATURATION = 1.0  # BM25's k1
LENGTH_WEIGHT = 0.3  # BM25's b
TYPICAL_LENGTH = 600  # characters
SURROUNDINGS = (1.5, 0.7, 0.4)  # what a word counts for in the own heading, the lead-in and the headings further up
EQUIVALENT = 0.7
AS_TYPED = 0.1
MOST_REFINED = 200
NEAR = 12  # words
NEARNESS = 0.5
NEIGHBOURS = 0.6
OPENING_WORDS = 16
IN_OPENING = 0.3
LEADING = 0.5
OUTSIDE_PROVISIONS = 0.75  # a heading, a preamble or a table seldom answers, where there are provisions
MOST_LOOKED_UP = 7  # concepts; the lookup for "enough of them" doubles with each
# How many passages each lookup is meant to find, from the most demanding on.
EXPECTED = (60, 800, 10_000)

_REVOKED = re.compile(r" (?:revogad|vetad)[oa]s? ")


class Ranker:
    def __init__(self, concepts: Sequence[Concept], frequencies: Frequencies) -> None:
        self.concepts, self._frequencies = concepts, frequencies
        # For each concept, what each of its roots is worth.
        self._worths = [self._worths_of(concept) for concept in concepts]
        self.roots = frozenset(root for worths in self._worths for root in worths)
        self._wanted_root = Remembered(lambda word: root if (root := root_of(word)) in self.roots else "").__getitem__

    def lookups(self) -> Iterator[str]:
        """Tsqueries, each wider than the last, for the passages whose concepts together weigh the most."""
        known = [(max(worths.values()), worths) for worths in self._worths if self._share(worths)]
        chosen = sorted(known, key=lambda each: -each[0])[:MOST_LOOKED_UP]
        if not chosen:
            return
        # Each set of concepts that a passage may have: its weight, and how many passages have just that set.
        sets = [(0.0, self._frequencies.passages)]
        for weight, worths in chosen:
            share = self._share(worths)
            sets = [
                each
                for total, count in sets
                for each in ((total + weight, count * share), (total, count * (1 - share)))
            ]
        sets.sort(reverse=True)
        options = [(weight, one_of(worths)) for weight, worths in chosen]
        for needed in dict.fromkeys([*(_weight_for(sets, expected) for expected in EXPECTED), chosen[-1][0]]):
            yield _weighing(options, max(needed, chosen[-1][0]) - 1e-9) or ""

    def ranked(self, rows: Iterable[Row], least: int = 0) -> list[Row]:
        """Best first, without those that have fewer than `least` of the concepts."""
        scored = [(*self._score(row), row) for row in rows]
        first = sorted(((score, row) for score, count, row in scored if count >= least), key=_best_first)
        best = first[:MOST_REFINED]
        # The first article under a heading usually states the rule that the others qualify.
        leading = {(row.document_id, row.surroundings): row for _score, row in sorted(first, key=_last_first)}
        refined = [
            ((score + self._closeness(row) + self._heading_bonus(row, leading)) * _standing(row), row)
            for score, row in best
        ]
        return [row for _score, row in (*sorted(refined, key=_best_first), *first[MOST_REFINED:])]

    def _worths_of(self, concept: Concept) -> dict[str, float]:
        own = self._rarity(concept.root)
        worths = {each: EQUIVALENT * min(own, self._rarity(each)) for each in concept.equivalents}
        worths |= {each: self._rarity(each) for each in concept.negated if self._frequencies.having[each]}
        return worths | {concept.root: own}

    def _rarity(self, root: str) -> float:
        total, having = self._frequencies.passages, self._frequencies.having[root]
        return math.log(1 + (total - having + 0.5) / (having + 0.5))

    def _share(self, roots: Iterable[str]) -> float:
        return min(sum(self._frequencies.having[root] for root in roots) / self._frequencies.passages, 1)

    def _score(self, row: Row) -> tuple[float, int]:
        """With how many of the concepts it has."""
        length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * len(row.words) / TYPICAL_LENGTH
        counts = Counter(filter(None, map(self._wanted_root, row.words.split())))
        times = {root: count / length for root, count in counts.items()}
        for weight, roots in zip(SURROUNDINGS, row.surroundings.split("|"), strict=False):
            for root in self.roots.intersection(roots.split()):
                times[root] = times.get(root, 0) + weight
        score, found = 0.0, 0
        for concept, worths in zip(self.concepts, self._worths, strict=True):
            if present := times.keys() & worths:
                best = max(worths[root] * times[root] / (times[root] + SATURATION) for root in present)
                score += best * (1 + SATURATION) * (1 + AS_TYPED * (f" {concept.word} " in row.words))
                found += 1
        return score, found

    def _heading_bonus(self, row: Row, leading: Mapping[tuple[int, str], Row]) -> float:
        own = row.surroundings.partition("|")[0].split()
        if not own or leading[row.document_id, row.surroundings] is not row:
            return 0
        named = [worths[root] for worths in self._worths for root in worths if root in own]
        return LEADING * sum(named) * len(named) / len(own)

    def _closeness(self, row: Row) -> float:
        """For the best run of a few words, for neighbours in the query's order, and for words in the opening."""
        places = [
            (at, which, worths[root])
            for at, root in enumerate(roots_in(row.words))
            if root in self.roots
            for which, worths in enumerate(self._worths)
            if root in worths
        ]
        nearness = 0.0
        for first, (start, _which, _worth) in enumerate(places):
            near = {which: worth for at, which, worth in places[first : first + NEAR] if at - start < NEAR}
            nearness = max(nearness, sum(near.values()) - max(near.values()))
        pairs = {
            one[1]: min(one[2], other[2])
            for one, other in pairwise(places)
            if (other[0] - one[0], other[1] - one[1]) == (1, 1)
        }
        opening = {which: worth for at, which, worth in places if at < OPENING_WORDS}
        return NEARNESS * nearness + NEIGHBOURS * sum(pairs.values()) + IN_OPENING * sum(opening.values())


def _standing(row: Row) -> float:
    is_provision = "Art. " in row.path or any(name[:1].isdigit() for name in row.path.split(", "))
    is_only_a_note = len(row.words) < TYPICAL_LENGTH / 4 and _REVOKED.search(row.words)
    return 1 if is_provision and not is_only_a_note else OUTSIDE_PROVISIONS


def _last_first(scored: tuple[float, Row]) -> tuple[int, int]:
    row = scored[1]
    return -int(re.sub(r"\D", "", address_of(row.path).article) or 0), -row.id


def _best_first(scored: tuple[float, Row]) -> tuple[float, int]:
    return -scored[0], scored[1].id


def _weight_for(sets: Sequence[tuple[float, float]], expected: int) -> float:
    """The least weight that no more than so many passages should reach; `sets` has the heaviest first."""
    reached, needed = 0.0, sets[0][0]
    for weight, count in sets:
        reached += count
        if reached > expected:
            break
        needed = weight
    return needed


def _weighing(options: Sequence[tuple[float, str]], needed: float) -> str | None:
    """A tsquery for having options that add up to a weight. None if they cannot, and empty if none is needed."""
    if needed <= 0:
        return ""
    if sum(weight for weight, _lookup in options) < needed:
        return None
    (weight, lookup), others = options[0], options[1:]
    with_it = all_of([lookup, _weighing(others, needed - weight) or ""])
    without = _weighing(others, needed)
    return with_it if without is None else any_of([with_it, without])
