"""Rebuild paragraphs from printed lines.

The words decide wherever they can, since they survive a new layout; the geometry settles the rest.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ingestion.reading.files.openings import is_finished, is_labelled, is_unfinished, opens_provision
from ingestion.reading.files.paragraphs import Run, paragraph
from ingestion.reading.model import Block

_TELLING_LINES = 1000  # a document that hyphenates shows it within this many lines
_HYPHENS = ("-", "\xad", "‐")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_WORD = re.compile(r"[^\W\d_]+$")
_FIRST_WORD = re.compile(r"[^\W\d_]+")
_AFTERTHOUGHT = re.compile(r"(?:e|ou)(?:$| \()|\((?:Reda[çc]|Revogad|Inclu[íi]d|Alterad|Acrescid|Renumerad|Vide)")
_BOUND_PREFIX = re.compile(r"pré|pós|pró|vice|recém|além|aquém|grão|e")
# Pronouns hang from verbs, whose endings tell "aplica-se" and "fazê-lo" from "análi-se" and "mode-lo".
_COMPOUND = re.compile(
    r"\w+[áêíô]-l[oa]s?|\w+-lhes?|\w{2,}(?:[aemrz]|ou|iu|eu|ão|[áéê]|ui)-se|se-(?:á|ão)|\w+-(?:feiras?|geral|gerais|lei|leis)"
)


@dataclass(slots=True)
class Line:
    """A printed line; y grows down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    runs: Sequence[Run] = ()  # only when some of the text is struck
    stands_alone: bool = False  # set in columns, though no table was found around it
    ends_entry: bool = False  # a dotted line leads to its last number, as in a table of contents
    parts: Sequence["Line"] = ()  # only when wide gaps cut it into what may be cells
    margin: float = 0  # where a full line of its column ends
    column: int = 0  # counted through the whole document

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def is_struck(self) -> bool:
        return bool(self.runs) and all(is_struck for _, is_struck in self.runs)

    def rewrite(self, change: Callable[[str], str]) -> None:
        self.text = " ".join(change(self.text).split())
        self.runs = [(change(text), is_struck) for text, is_struck in self.runs]
        for part in self.parts:
            part.rewrite(change)
        self.parts = [part for part in self.parts if part.text]


class Reflow:
    """Joins lines, in the light of how the whole document spells its words and spaces its lines."""

    def __init__(self, texts: list[str], leading: float) -> None:
        self._texts = texts
        self._leading = leading

    def blocks(self, lines: Sequence[Line]) -> list[Block]:
        return [block for group in self._paragraphs(lines) for block in self.joined(group)]

    def joined(self, lines: Sequence[Line]) -> list[Block]:
        runs: list[Run] = []
        for index, line in enumerate(lines):
            if index:
                last, is_struck = runs[-1]
                runs[-1] = self._line_end(last, lines[index - 1].text, line.text), is_struck
            runs += line.runs or [(line.text, False)]
        return paragraph(runs)

    def _paragraphs(self, lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
        start = 0
        for index in range(1, len(lines)):
            before = " ".join([line.text[-200:] for line in lines[max(start, index - 2) : index]])
            if self._breaks(before, lines[index - 1], lines[index], is_first=index - 1 == start):
                yield lines[start:index]
                start = index
        yield lines[start:]

    def _breaks(self, before: str, above: Line, line: Line, is_first: bool) -> bool:
        """Whether `line` starts a paragraph, after the words `before`, which end with the line `above`."""
        if above.ends_entry or opens_provision(before, line.text):
            return True
        size = max(above.height, line.height)
        is_below = above.column == line.column
        is_apart = is_below and line.bottom - above.bottom > max(self._leading, size) + 0.3 * size
        is_short = _had_room(above, line)
        is_lower = line.text[0].islower()
        if _AFTERTHOUGHT.match(line.text) and not is_apart:
            return False
        if is_unfinished(before) or _is_cut(before):
            return is_apart and is_short and (not is_lower or is_labelled(line.text))
        if (above.stands_alone and not is_lower) or _is_title_edge(before, line):
            return True
        if is_finished(before):
            is_indented = is_below and not is_first and not is_lower and line.left - above.left > size
            is_ended = is_short and not _is_bare_label(before)
            return is_apart or is_indented or is_ended or above.is_struck != line.is_struck
        if is_lower or before[-1] == ",":
            return is_short and (is_apart or (" " not in before and not is_labelled(before)))
        return is_apart or (is_short and not _is_bare_label(before))

    def _line_end(self, run: str, text: str, following: str) -> str:
        if not _is_cut(text):
            return f"{run} "
        return run[:-1] if text[-1] == "\xad" or self._is_hyphenation(text, following) else run

    def _is_hyphenation(self, text: str, following: str) -> bool:
        """Whether the hyphen at the end of a line was put there by the layout and not by the author."""
        if following[0] == "-":  # Portuguese repeats a word's own hyphen on the next line
            return True
        halves = _halves(text, following)
        if not halves:
            return False
        if (is_one_word := self._is_one_word(*halves)) is not None:
            return is_one_word
        return self._hyphenates and not (_BOUND_PREFIX.fullmatch(halves[0]) or _COMPOUND.fullmatch("-".join(halves)))

    def _is_one_word(self, head: str, tail: str) -> bool | None:
        if f"{head}-{tail}" in self._vocabulary:
            return False
        return True if head + tail in self._vocabulary else None

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(_WORD.findall(" ".join({word for text in self._texts for word in text.split()}).lower()))

    @cached_property
    def _hyphenates(self) -> bool:
        """False when the words cut at line ends are known compounds: the layout then breaks only at real hyphens."""
        verdicts = [self._is_one_word(*halves) for halves in _cut_words(self._texts)]
        if len(self._texts) > _TELLING_LINES and True not in verdicts:
            return False
        return verdicts.count(False) < 2 + 2 * verdicts.count(True)


def _cut_words(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    for text, following in pairwise(texts):
        if _is_cut(text) and (halves := _halves(text, following)):
            yield halves


def _halves(text: str, following: str) -> tuple[str, str] | None:
    """The two parts of what may be one word: "NR-" "12" and "Decreto-" "Lei" cannot be."""
    head, tail = _LAST_WORD.search(text[-40:-1]), _FIRST_WORD.match(following)
    if not head or not tail or not (tail[0].islower() or (head[0] + tail[0]).isupper()):
        return None
    if tail[0].isupper() and min(len(head[0]), len(tail[0])) < 2:
        return None
    return head[0].lower(), tail[0].lower()


def _is_cut(text: str) -> bool:
    return text.endswith(_HYPHENS) and text[-2:-1].isalnum()


def _is_title_edge(before: str, line: Line) -> bool:
    """Whether a title in capitals ends here, or a short one with no punctuation follows a finished paragraph."""
    if not line.text[0].isupper() or _is_bare_label(before):
        return False
    if before.isupper() and len(before) > 20 and before[-1].isalnum():
        return line.text[1:2].islower()
    is_title = line.text[-1].isalpha() and line.margin - line.right > 0.6 * (line.right - line.left)
    return is_title and before[-1] in ".:)" and not is_unfinished(line.text)


def _is_bare_label(text: str) -> bool:
    return len(text) < 16 and is_labelled(text) and text[0] != "•" and not text[:4].isalpha()


def _had_room(above: Line, line: Line) -> bool:
    """Whether the next word would have fitted on the line above, which then ended by choice."""
    word = len(line.text.partition(" ")[0])
    return above.margin - above.right > (word + 3) * 1.2 * (line.right - line.left) / len(line.text)
