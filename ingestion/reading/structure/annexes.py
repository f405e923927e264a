"""Tell the next annex of an act from one that lies inside an annex: an appendix, or another act's annex."""

import re

from ingestion.reading.structure import prose
from ingestion.reading.structure.labels import ANNEX, Label, annex_follows, annex_precedes
from ingestion.reading.structure.manuscript import Manuscript
from ingestion.reading.structure.notes import without_notes

# An annex's heading, its titles and their notes take no more paragraphs than this.
HEADING_BLOCKS = 6
_NAMES_AN_ACT = re.compile(r"\b(?:lei|decreto|resolução|portaria|instrução|medida provisória|norma)\b\D{0,40}\d", re.I)


class Annexes:
    """The annex that the text is in, and the one inside that."""

    def __init__(self, manuscript: Manuscript) -> None:
        self._manuscript = manuscript
        self._outer = self._inner = ""
        self._opened_at = 0
        self._had_text: set[str] = set()  # the act's own annexes that were more than an entry in a list

    @property
    def path(self) -> str:
        return f"{self._outer}, {self._inner}" if self._inner else self._outer

    def leave(self) -> None:
        self._outer = self._inner = ""
        self._had_text = set()

    def enter(self, at: int, label: Label) -> None:
        """Take in an annex's heading."""
        if self._outer and self._is_inner(at, label.name):
            self._inner = label.name
        elif label.name != self._outer or self._inner:
            if self._manuscript.blocks[self._opened_at].in_force and not self._is_bare(at):
                self._had_text.add(self._outer)
            self._outer, self._inner, self._opened_at = label.name, "", at

    def _is_inner(self, at: int, name: str) -> bool:
        manuscript, outer = self._manuscript, self._outer
        if name.partition(" ")[0] != outer.partition(" ")[0]:
            return outer.startswith("Anexo")
        if manuscript.blocks[at].in_force != manuscript.blocks[self._opened_at].in_force:
            return False  # another wording of the act's annexes
        is_transcribed = self._is_bare(at) and self._names_an_act(at)
        goes_on = name != self._inner and annex_follows(self._inner, name)
        if annex_follows(outer, name):
            return (is_transcribed or goes_on) and name in manuscript.annexes_after(at)
        if name == outer:
            return goes_on
        if is_transcribed or goes_on or name == self._inner:
            return True
        if annex_precedes(outer, name):
            return False
        if annex_precedes(name, outer) and name not in self._had_text:
            return bool(self._inner) and self._inner.startswith("Anexo")
        return self._is_bare(at) or any(annex_follows(outer, later) for later in manuscript.annexes_after(at))

    def _is_bare(self, at: int) -> bool:
        """Tell whether the outer annex has shown nothing but its heading so far."""
        if at - self._opened_at > HEADING_BLOCKS:
            return False
        under = slice(self._opened_at + 1, at)
        if any(label and label.level != ANNEX for label in self._manuscript.labels[under]):
            return False
        texts = [without_notes(block.text) for block in self._manuscript.blocks[under]]
        return not any(prose.CELL_BOUNDARY in text or (text.endswith((".", ";")) and text[0] != "(") for text in texts)

    def _names_an_act(self, at: int) -> bool:
        under = self._manuscript.blocks[self._opened_at + 1 : at]
        return any(_NAMES_AN_ACT.search(without_notes(block.text)) for block in under)
