"""Tell the next annex of an act from one that lies inside an annex: an appendix, or another act's annex."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from ingestion.reading.structure import prose
from ingestion.reading.structure.labelled_text import LabelledText
from ingestion.reading.structure.labels import ANNEX, Label, annex_follows, annex_precedes
from ingestion.reading.structure.notes import without_notes

# An annex's heading, its titles and their notes take no more paragraphs than this.
HEADING_BLOCKS = 6
HEADINGS_AHEAD = 40
_NAMES_AN_ACT = re.compile(r"\b(?:lei|decreto|resolução|portaria|instrução|medida provisória|norma)\b\D{0,40}\d", re.I)


class Annexes:
    """The annex that the text is in, and the one inside that."""

    def __init__(self, labelled_text: LabelledText) -> None:
        self._labelled_text = labelled_text
        self._outer = self._inner = ""
        self._opened_at = 0
        self._to_come: set[str] = set()  # annexes that were only an entry in a list, or a struck wording

    @property
    def path(self) -> str:
        return f"{self._outer}, {self._inner}" if self._inner else self._outer

    def leave(self) -> None:
        self._outer = self._inner = ""
        self._to_come = set()

    def enter(self, at: int, label: Label) -> None:
        if self._outer and self._is_inner(at, label.name):
            self._inner = label.name
        elif label.name != self._outer or self._inner:
            if not self._labelled_text.blocks[self._opened_at].in_force or self._is_bare(self._opened_at, at):
                self._to_come.add(self._outer)
            self._to_come.discard(label.name)
            self._outer, self._inner, self._opened_at = label.name, "", at

    def _is_inner(self, at: int, name: str) -> bool:
        labelled_text, outer = self._labelled_text, self._outer
        if name.partition(" ")[0] != outer.partition(" ")[0]:
            return outer.startswith("Anexo")
        if labelled_text.blocks[at].in_force != labelled_text.blocks[self._opened_at].in_force:
            return False  # another wording of the act's annexes
        if self._holds_another(at) and not annex_precedes(name, outer):
            return False
        is_transcribed = self._transcribed.get(at) == self._opened_at
        goes_on = name != self._inner and annex_follows(self._inner, name)
        if annex_follows(outer, name):
            return (is_transcribed or goes_on) and name in self._own_ahead(at)
        if is_transcribed or goes_on or name in (self._inner, outer):
            return is_transcribed or goes_on or name != outer
        if annex_precedes(outer, name):
            return False
        if self._inner.startswith("Anexo"):
            return True
        if name in self._to_come:
            return False
        resumes = any(annex_follows(outer, later) for later in self._own_ahead(at))
        return resumes or self._is_bare(self._opened_at, at)

    @cached_property
    def _transcribed(self) -> dict[int, int]:
        """The headings that follow another with only an act's name between them, each with that other."""
        found = {}
        for above, at in pairwise(self._labelled_text.annexes):
            between = self._labelled_text.blocks[above + 1 : at] if self._is_bare(above, at) else []
            if any(_NAMES_AN_ACT.search(without_notes(block.text)) for block in between):
                found[at] = above
        return found

    @cached_property
    def _headings(self) -> list[int]:
        return list(self._labelled_text.annexes)

    def _holds_another(self, at: int) -> bool:
        return any(self._transcribed.get(at + step) == at for step in range(HEADING_BLOCKS + 1))

    def _own_ahead(self, at: int) -> Iterator[str]:
        """Yield the names of the next headings, up to one that is surely the act's own."""
        start = bisect_right(self._headings, at)
        for ahead in self._headings[start : start + HEADINGS_AHEAD]:
            yield self._labelled_text.annexes[ahead]
            if self._holds_another(ahead):
                return

    def _is_bare(self, start: int, end: int) -> bool:
        """Tell whether an annex shows nothing but its heading up to a position."""
        under = slice(start + 1, end)
        if end - start > HEADING_BLOCKS or any(n and n.level != ANNEX for n in self._labelled_text.labels[under]):
            return False
        texts = [without_notes(block.text) for block in self._labelled_text.blocks[under]]
        return not any(prose.CELL_BOUNDARY in text or (text.endswith((".", ";")) and text[0] != "(") for text in texts)
