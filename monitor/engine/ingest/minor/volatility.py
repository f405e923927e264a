"""Which edits to a page's asides are noise, by the evidence of that page's own recent checks.

Evidence is kept for each place, not for each region, so that a deadline beside a rotating banner keeps its own.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from ingestion.diff import AsideChange
from ingestion.diff.aside import aside_changes
from ingestion.reading.model import ORDER_OPENING, Aside
from ingestion.reading.normative import is_normative, is_stamp

CHECKS_COUNTED = 7
CHANGES_AS_PROOF = 2
# Facts need more proof, since a deadline may really be put off twice in a row.
CHANGES_AS_PROOF_FOR_FACTS = 4
CHANGES_AS_PROOF_OF_ROTATION = 3
TEXTS_REMEMBERED = 24
LEAST_BANNER_WORDS = 4

_NUMBER = re.compile(r"\d[\d.,]*")
_DATE = re.compile(r"\d/\d|\d de \w+|\d[h:]\d\d")


class Edit(NamedTuple):
    change: AsideChange
    place: str  # the same for the successive edits of one block
    is_rewording: bool = False  # the block is recognisably the one that was there
    is_move: bool = False  # only its order changed

    @property
    def states_a_fact(self) -> bool:
        old, new, _region = self.change
        if self.is_move or (is_stamp(old) and is_stamp(new)):
            return False
        if is_normative(old) or is_normative(new) or _DATE.search(f"{old} {new}"):
            return True
        is_a_count = _shape(old) == _shape(new)
        return not is_a_count and max(len(old.split()), len(new.split())) < LEAST_BANNER_WORDS


@dataclass
class Evidence:
    """What one page's recent checks showed."""

    syncs: dict[str, list[int]] = field(default_factory=dict)  # for each place, those in which it changed
    texts: list[str] = field(default_factory=list)  # marks of the blocks that came or went, latest last
    volatile: list[str] = field(default_factory=list)  # the places judged to be noise at the last change

    def noise_among(self, edits: Sequence[Edit], checks: Sequence[int], inherited: Collection[str] = ()) -> list[Edit]:
        """Take in the edits seen at the last of `checks`, which are the ids of the page's recent syncs."""
        self._count(edits, checks)
        seen = Counter(self.texts)
        proven = [edit for edit in edits if edit.place in inherited or self._is_proven(edit, len(checks), seen)]
        self.volatile = sorted({edit.place for edit in proven})
        self.texts += [_mark(text) for edit in edits if not edit.is_move for text in edit.change[:2] if text]
        del self.texts[:-TEXTS_REMEMBERED]
        rotating = {edit.change.region for edit in proven if not edit.is_rewording}
        return [
            edit
            for edit in edits
            if edit.place in self.volatile or (edit.change.region in rotating and _goes_with_the_rotation(edit, seen))
        ]

    def _count(self, edits: Sequence[Edit], checks: Sequence[int]) -> None:
        for edit in edits:
            self.syncs.setdefault(edit.place, []).append(checks[-1])
        kept = {place: [sync for sync in checks if sync in syncs] for place, syncs in self.syncs.items()}
        self.syncs = {place: syncs for place, syncs in kept.items() if syncs}

    def _is_proven(self, edit: Edit, checks: int, seen: Counter[str]) -> bool:
        changes = len(self.syncs[edit.place])
        needed = CHANGES_AS_PROOF_FOR_FACTS if edit.states_a_fact else CHANGES_AS_PROOF
        # A banner that rotates among a few texts may change at fewer than half of the checks.
        came_back = changes >= CHANGES_AS_PROOF_OF_ROTATION and seen[_mark(edit.change.new or edit.change.old)] > 1
        return changes >= needed and (2 * changes > checks or came_back)


def edits_between(old: list[Aside], new: list[Aside]) -> list[Edit]:
    """The differences of `datta diff`, with each block paired with its own rewording where it has one."""
    by_region: defaultdict[str, list[AsideChange]] = defaultdict(list)
    edits: list[Edit] = []
    for change in aside_changes(old, new):
        if change.new.startswith(ORDER_OPENING):
            edits.append(Edit(change, _mark(change.region), is_rewording=True, is_move=True))
        else:
            by_region[change.region].append(change)
    before, after = _positions(old), _positions(new)
    for region, changes in by_region.items():
        gone, come = [each.old for each in changes if each.old], [each.new for each in changes if each.new]
        for was, now in _moves(gone, come):
            edits.append(Edit(AsideChange(was, now, region), _mark(region), is_rewording=True, is_move=True))
        for was, now, trait in _rewordings(gone, come):
            edits.append(Edit(AsideChange(was, now, region), _mark(region, trait), is_rewording=True))
        for was, now in _replacements(gone, come):
            position = after.get(Aside(region, now)) if now else before.get(Aside(region, was))
            place = _mark(region, f"{position} {is_normative(now or was)}")
            edits.append(Edit(AsideChange(was, now, region), place))
    return edits


def _goes_with_the_rotation(edit: Edit, seen: Counter[str]) -> bool:
    """In a rotating region, blocks that come, go or come back are part of the rotation too."""
    old, new, _region = edit.change
    if old and new:
        return not edit.states_a_fact and not edit.is_rewording and seen[_mark(old)] > 0
    return not edit.states_a_fact or seen[_mark(old or new)] > 1


def _moves(gone: list[str], come: list[str]) -> list[tuple[str, str]]:
    """Takes out of both lists the blocks that are in both. Each is told as leaving its place and coming to another."""
    moved = set(gone) & set(come)
    pairs = [pair for text in come if text in moved for pair in ((text, ""), ("", text))]
    gone[:], come[:] = ([text for text in side if text not in moved] for side in (gone, come))
    return pairs


def _rewordings(gone: list[str], come: list[str]) -> Iterator[tuple[str, str, str]]:
    """Takes the pairs out of both lists. Each comes with what its two texts have in common."""
    traits: tuple[Callable[[str], str], ...] = (_shape, _label)
    for trait_of in traits:
        waiting: defaultdict[str, list[str]] = defaultdict(list)
        for text in gone:
            waiting[trait_of(text)].append(text)
        for now in list(come):
            trait = trait_of(now)
            if trait and waiting[trait]:
                gone.remove(was := waiting[trait].pop(0))
                come.remove(now)
                yield was, now, trait


def _replacements(gone: list[str], come: list[str]) -> Iterator[tuple[str, str]]:
    """Normative text is paired only with its like, so a deadline that replaces a banner is not taken for noise."""
    for states_terms in (True, False):
        was, now = ([text for text in side if is_normative(text) == states_terms] for side in (gone, come))
        yield from zip_longest(was, now, fillvalue="")


def _positions(blocks: list[Aside]) -> dict[Aside, int]:
    """The position of each block within its region."""
    counts: Counter[str] = Counter()
    positions: dict[Aside, int] = {}
    for block in blocks:
        positions.setdefault(block, counts[block.region])
        counts[block.region] += 1
    return positions


def _shape(text: str) -> str:
    return _NUMBER.sub("0", text)


def _label(text: str) -> str:
    label, colon, _value = text[:60].partition(": ")
    return _shape(label) + colon if colon else ""


def _mark(*parts: str) -> str:
    return hashlib.blake2s("\0".join(parts).encode(), digest_size=4).hexdigest()
