"""Addresses for the text that lies outside any article: divisions, annexes, numbered items and headings."""

import re
from dataclasses import replace

from ingestion.reading.structure import prose
from ingestion.reading.structure.annexes import Annexes
from ingestion.reading.structure.labelled_text import LabelledText
from ingestion.reading.structure.labels import ALINEA, ANNEX, DIVISION, INCISO, ITEM, PARAGRAPH, SUBITEM, Label
from ingestion.reading.structure.quotations import LONGEST_SKIP
from ingestion.reading.structure.schedules import schedule_name

PREAMBLE, TEXT, CLOSING = "Preâmbulo", "Texto", "Fecho"
# What comes before art. 1º is a preamble only when it is no longer than this.
PREAMBLE_BLOCKS = 100
_GLOSSARY = re.compile(r"(?:anexo \w+\W+)?gloss[áa]rio(?: d\w+ \w+)?", re.IGNORECASE)
_DEFINED_TERM = re.compile(r"([A-ZÀ-Ú][^:.;|]{1,80}): \S")


class Outline:
    """Follows the headings of a document, and says under which of them a paragraph stands."""

    def __init__(self, labelled_text: LabelledText) -> None:
        self._labelled_text = labelled_text
        self._annexes = Annexes(labelled_text)
        self.annex = ""
        self.path = ""
        self._divisions: list[Label] = []
        self._item: list[Label] = []  # a numbered item, and the open entries of the lists under it
        self._is_named = False  # in a preamble, division, annex or closing, capitals are mere text
        self._is_glossary = False
        self._is_past_signature = False

    def enter(self, at: int, label: Label | None) -> str:
        """Take in the paragraph at a position and return its path."""
        text, _, heading = self._labelled_text.blocks[at]
        is_labelled = label and self._take_label(at, label)
        if self.annex and _GLOSSARY.fullmatch(text):
            self._is_glossary = True
        elif self._is_glossary and not label and (term := _DEFINED_TERM.match(text)):
            self._set_item([Label(SUBITEM, term[1])])
            return self.path
        if is_labelled:
            return self.path
        if not self.path:
            first = self._labelled_text.next_article(-1)
            self._is_named = first < PREAMBLE_BLOCKS and self._labelled_text.article_number(first) == 1
            self.path = PREAMBLE if self._is_named else TEXT
        is_closing = self.path.endswith(CLOSING)
        if self._is_past_signature and prose.epigraph(text):
            self.start_act(prose.name_of(text))
        elif self._is_past_signature and (name := schedule_name(self._labelled_text, at, is_first=is_closing)):
            self.open(name, is_named=True)
            self._is_past_signature = True
        elif text and (heading or (not self._item and not self._is_named and prose.is_capitals(text))):
            self.open(prose.name_of(text))
        elif len(self._item) > 1 and text[:1].isupper() and self._labelled_text.follows_finished(at):
            return ", ".join(filter(None, [self.annex, self._item[0].name]))
        return self.path

    def open(self, name: str, *, is_named: bool = False) -> None:
        self.path = f"{self.annex}, {name}" if self.annex and name != self.annex else name
        self._item = []
        self._is_named = is_named
        self._is_past_signature = False

    def start_act(self, name: str) -> None:
        """Leave all that came before, as when a gazette goes on to its next act."""
        self._annexes.leave()
        self._start_part(name)

    def close_act(self) -> None:
        self._divisions = []
        self.open(CLOSING, is_named=True)
        self._is_past_signature = True

    def _start_part(self, name: str) -> None:
        self.annex = self._annexes.path
        self._divisions = []
        self._is_glossary = False
        self.open(name, is_named=bool(self.annex))

    def _take_label(self, at: int, label: Label) -> bool:
        if label.level == DIVISION:
            self._divisions = [*(outer for outer in self._divisions if outer.number < label.number), label]
            self.open(", ".join(division.name for division in self._divisions), is_named=True)
        elif label.level == ANNEX and not self._labelled_text.is_listed_annex(at, label.name):
            self._annexes.enter(at, label)
            self._start_part(self._annexes.path)
        elif (label.level == SUBITEM and self._is_subitem(label)) or (
            label.level == ITEM and self._is_top_item(at, label)
        ):
            self._set_item([replace(label, level=SUBITEM)])
        elif self._item and label.level in (PARAGRAPH, INCISO, ALINEA, ITEM):
            if not self._labelled_text.starts_entry(at, label):
                return False
            levels = [entry.level for entry in self._item]
            kept = 1 if label.level == PARAGRAPH else levels.index(label.level) if label.level in levels else None
            self._set_item([*self._item[:kept], label])
        else:
            return False
        return True

    def _is_subitem(self, label: Label) -> bool:
        if not label.doubtful:
            return self._labelled_text.has_subitems
        top, number = label.name.split(".")
        before = re.match(rf"{top}\.(\d+)", self._item[0].name) if self._item else None
        return before is not None and 0 <= int(number) - int(before[1]) <= LONGEST_SKIP

    def _is_top_item(self, at: int, label: Label) -> bool:
        """Tell "2. Objetivo", a chapter of a norm, from "2." in a list."""
        if not (self._labelled_text.has_subitems or self.annex) or (
            self._is_glossary and self._item and not self._item[0].name[0].isdigit()
        ):
            return False
        if not self._item:
            return True
        ahead = self._labelled_text.labels[at + 1 : at + 2]
        if self._labelled_text.blocks[at].heading or any(n and n.name.startswith(f"{label.name}.") for n in ahead):
            return True
        if self._item[-1].level == ITEM and self._item[-1].number + 1 == label.number:
            return False
        return self._item[0].name.partition(".")[0] == str(label.number - 1)

    def _set_item(self, item: list[Label]) -> None:
        self._item = item
        self.path = ", ".join(filter(None, [self.annex, *(entry.name for entry in item)]))
