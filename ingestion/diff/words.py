"""What counts as the same wording, and the word-level redline."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from ingestion.diff.alignment import Gap, gaps
from ingestion.reading.structure.prose import CELL_BOUNDARY

ROW_END = "\n"

# A number keeps its separators, so that "1,5" is not "1, 5".
_WORD = r"[^\W\d_ºª]+|\d+(?:[.,]\d+)*|[ºª]|\.{4,}|_+|\S"
_WORDS = re.compile(f" ?({_WORD})")
_SPACED_WORDS = re.compile(rf"\s*(?:{_WORD})\s*")
_WORD_BREAK = re.compile(r"(?<=[^\W\d]) (?:- )?(?=[^\W\d])")
# The same sign, typed another way: 1º, 1°, 1<sup>o</sup>, nº, straight or curly quotes, any dash, leader dots,
# and the blanks of a form, which may as well be drawn lines.
_ORDINAL_O = re.compile(
    r"o(?<![a-z]{2}o)(?:(?<=\do)|(?<=\d\so)(?=\s?[A-ZÀ-Ú(.,-])|(?<=\b[nN]o)(?=\s?\d+\.\d{3}))(?![^\W\d])"
)
_SIGNS = tuple(zip("°“”‘’–—‑−", "º\"\"''----", strict=True))
_RUNS = (("....", re.compile(r"\.\.\.\.+"), "...."), ("___", re.compile("___+"), " "))


class Segment(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def wording(text: str) -> list[str]:
    """Return a text's words and signs, without spacing and paragraph breaks. The boundary between two rows counts."""
    text = _ORDINAL_O.sub("º", text)
    for typed, plain in _SIGNS:
        if typed in text:
            text = text.replace(typed, plain)
    for start, run, plain in _RUNS:
        if start in text:
            text = run.sub(plain, text)
    if CELL_BOUNDARY not in text:
        return _WORDS.findall(text)
    words = []
    for line, ahead in pairwise([*text.split("\n"), ""]):
        words += _WORDS.findall(line) + [ROW_END] * (CELL_BOUNDARY in line and CELL_BOUNDARY in ahead)
    return words


def differs_in_word_breaks(old: str, new: str) -> bool:
    """Tell whether two texts differ only by spaces and hyphens between letters, which a PDF does not record."""
    was, now = (_WORD_BREAK.sub("", " ".join(wording(text))) for text in (old, new))
    return was == now


def redline(old: str, new: str) -> list[Segment]:
    """Mark the words removed from `old` and added in `new`; unchanged words keep the spacing of `new`."""
    before, after = _SPACED_WORDS.findall(old.rstrip()), _SPACED_WORDS.findall(new.rstrip())
    segments = []
    done = 0
    for gap in _phrases(gaps([word.strip() for word in before], [word.strip() for word in after]), after):
        segments += [
            Segment("same", "".join(after[done : gap.new.start])),
            Segment("removed", "".join(before[gap.old])),
            Segment("added", "".join(after[gap.new])),
        ]
        done = gap.new.stop
    segments.append(Segment("same", "".join(after[done:])))
    return [segment for segment in segments if segment.text]


def _phrases(found: list[Gap], words: list[str]) -> list[Gap]:
    """Join changes that only a chance "de" or comma keeps apart: a rewritten phrase reads better whole."""
    joined: list[Gap] = []
    for gap in found:
        while joined and _is_chance(words[joined[-1].new.stop : gap.new.start], joined[-1], gap):
            last = joined.pop()
            gap = Gap(slice(last.old.start, gap.old.stop), slice(last.new.start, gap.new.stop))
        joined.append(gap)
    return joined


def _is_chance(kept: list[str], left: Gap, right: Gap) -> bool:
    sizes = (max(side.stop - side.start for side in gap) for gap in (left, right))
    return len(kept) <= min(3, *sizes) and len(text := "".join(kept)) <= 4 * len(kept) and "|" not in text
