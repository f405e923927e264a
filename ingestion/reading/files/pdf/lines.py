"""From a page's characters to its lines."""

# mypy: disable-error-code="attr-defined, no-untyped-call"

import ctypes
import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import compress, count, groupby, pairwise, repeat
from operator import itemgetter, sub
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from ingestion.reading.files.openings import is_labelled
from ingestion.reading.files.pdf.geometry import Drawing, between
from ingestion.reading.files.reflow import Line

# PDFium ends a line with CR LF, or with a code of its own in place of a hyphen.
_STRETCH = re.compile(r"[^\r\n\x02\s][^\r\n\x02]*\x02?|\x02")
_SPELLING = {
    "\x02": "-",
    "\ufffe": "-",
    "\ufb00": "ff",
    "\ufb01": "fi",
    "\ufb02": "fl",
    "\ufb03": "ffi",
    "\ufb04": "ffl",
}
_SPECIAL = re.compile(f"[{''.join(_SPELLING)}]")
_NARROWEST_SPACE = 0.12  # of the line's height
_COLUMN_GAP = 2.5
_NARROWEST_GUTTER = 0.65
_WIDEST_SPACE = 5
_GUTTER_SPACES = 1.8  # a gutter is this many times as wide as the spaces beside it
_STRIKE_BAND = (0.33, 0.68)  # from the top of the line: below an overline, above an underline
_TURNS = (PdfMatrix(1, 0, 0, -1), PdfMatrix(0, -1, -1, 0), PdfMatrix(-1, 0, 0, 1), PdfMatrix(0, 1, 1, 0))


def _unchecked(function: Any) -> Callable[..., int]:
    """The PDFium function without ctypes' conversion of arguments, which costs more than the call itself."""
    bare = ctypes.cast(function, ctypes.PYFUNCTYPE(ctypes.c_uint))
    bare.argtypes = None  # type: ignore[assignment]
    return bare


_get_unicode = _unchecked(pdfium.FPDFText_GetUnicode)
_get_box = _unchecked(pdfium.FPDFText_GetLooseCharBox)


def characters_of(page: PdfPage) -> "Characters":
    characters = Characters(page)
    rotation = -characters.turn % 4 * 90
    if rotation == page.get_rotation():
        return characters
    shown = page.get_rotation()
    page.set_rotation(rotation)  # PDFium orders the text as it is displayed
    characters = Characters(page)
    page.set_rotation(shown)
    return characters


class Characters:
    """A page's characters and their boxes, turned so that most of the text runs from left to right."""

    def __init__(self, page: PdfPage) -> None:
        self._page = page.get_textpage()
        address = ctypes.byref(self._page.raw.contents)
        indexes = range(max(pdfium.FPDFText_CountChars(self._page), 0))
        codes = array("I", map(_get_unicode, repeat(address), indexes))
        self.text = bytes(codes).decode("utf-32-le", "replace")
        boxes = (ctypes.c_float * (4 * len(indexes)))()
        sum(map(_get_box, repeat(address), indexes, map(ctypes.byref, repeat(boxes), count(0, 16))))
        self._stretches = [
            (match.start(), match.start() + len(match[0].rstrip())) for match in _STRETCH.finditer(self.text)
        ]
        self._turns = [self._turn(start) for start, _ in self._stretches]
        weights = Counter({-page.get_rotation() // 90 % 4: 1})  # with no text, the page's own rotation decides
        for (start, end), turn in zip(self._stretches, self._turns, strict=True):
            weights[turn] += end - start
        self.turn = max(range(4), key=weights.__getitem__)
        self.upright = _TURNS[self.turn]
        self._left, self._top, self._right, self._bottom = _turned(boxes, self.turn)

    def _turn(self, index: int) -> int:
        """Quarter turns clockwise, or -1 for slanted text. Slight angles are italics and skewed scans."""
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        quarters = math.atan2(-matrix.b, matrix.a) / (math.pi / 2)
        return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.15 else -1

    def lines(self, drawing: Drawing) -> tuple[list[Line], list[Line]]:
        """The lines in the order they were drawn, cut where they cross a rule; and, apart, text at other angles."""
        lines: list[Line] = []
        askew: list[Line] = []
        for (start, end), turn in zip(self._stretches, self._turns, strict=True):
            if turn == self.turn:
                lines += [self._parted_line(piece, drawing) for piece in self._pieces(start, end, drawing)]
            else:
                left, top = min(self._left[start:end]), min(self._top[start:end])
                right, bottom = max(self._right[start:end]), max(self._bottom[start:end])
                askew.append(Line(_spelt_out(self.text[start:end]), left, top, right, bottom))
        return lines, askew

    def _pieces(self, start: int, end: int, drawing: Drawing) -> Iterator[list[int]]:
        """The visible characters of a stretch, in groups that stay on one line and in one cell."""
        ink = list(compress(range(start, end), map(str.strip, self.text[start:end])))
        left, top, bottom = self._left, self._top, self._bottom
        walls = between(drawing.vertical, min(left[start:end]), max(left[start:end]) + 0.5)
        first = 0
        if walls or not top[end - 1] < (top[start] + bottom[start]) / 2 < bottom[end - 1]:
            for place, (one, other) in enumerate(pairwise(ink), 1):
                crossed = between(walls, left[one] + 0.5, left[other] + 0.5)
                is_walled = any(wall.start < (top[one] + bottom[one]) / 2 < wall.end for wall in crossed)
                if is_walled or top[other] >= bottom[one] or bottom[other] <= top[one] or left[other] < left[one] - 20:
                    yield ink[first:place]
                    first = place
        yield ink[first:]

    def _parted_line(self, ink: list[int], drawing: Drawing) -> Line:
        line, widest = self._line(ink, drawing)
        is_spaced = widest > _NARROWEST_GUTTER / 2 * line.height or "  " in self.text[ink[0] : ink[-1]]
        if is_spaced and (cuts := self._gutters(ink, line)):
            line.parts = [self._line(ink[start:end], drawing)[0] for start, end in pairwise([0, *cuts, len(ink)])]
        return line

    def _gutters(self, ink: list[int], line: Line) -> list[int]:
        """The places among the characters where a gap is wider than the line's spaces."""
        gaps = list(map(sub, map(self._left.__getitem__, ink[1:]), map(self._right.__getitem__, ink)))
        spaces = sorted(filter((_NARROWEST_SPACE * line.height).__lt__, gaps))
        if not spaces:
            return []
        words = line.text.split()
        is_prose = len(spaces) > 1 and 2 * sum(word[0].islower() for word in words) >= len(words)
        space = spaces[len(spaces) // 3] if is_prose or spaces[0] < _NARROWEST_GUTTER * line.height else 0
        least = max(_NARROWEST_GUTTER * line.height, _GUTTER_SPACES * (space if is_prose else min(space, spaces[0])))
        least = min(least, _WIDEST_SPACE * line.height)
        return list(compress(count(1), map(least.__lt__, gaps)))

    def _line(self, ink: list[int], drawing: Drawing) -> tuple[Line, float]:
        """The line, and its widest gap."""
        start, end = ink[0], ink[-1] + 1
        # The median ignores superscripts, symbols and drop capitals.
        sample = ink[:: len(ink) // 5 + 1]
        top = sorted(self._top[index] for index in sample)[len(sample) // 2]
        bottom = sorted(self._bottom[index] for index in sample)[len(sample) // 2]
        characters = list(self.text[start:end])
        # PDFium misses the narrow spaces of a tightly justified line.
        gaps = list(map(sub, self._left[start + 1 : end], self._right[start : end - 1]))
        for place in compress(count(), map((_NARROWEST_SPACE * (bottom - top)).__lt__, gaps)):
            beside = gaps[max(place - 1, 0) : place] + gaps[place + 1 : place + 2]
            if gaps[place] > 2.5 * max(beside, default=0):  # letter-spaced text has gaps throughout
                characters[place] += " "
        line = Line(_spelt("".join(characters)), self._left[start], top, self._right[end - 1], max(bottom, top + 1))
        widest = max(gaps, default=0)
        line.stands_alone = widest > _COLUMN_GAP * line.height and self._has_columns(ink, line)
        self._strike(line, characters, start, drawing)
        return line, widest

    def _has_columns(self, ink: list[int], line: Line) -> bool:
        """Whether one gap dwarfs the spaces, unlike those of a justified line or the tab after a label."""
        gaps = sorted(self._left[other] - self._right[one] for one, other in pairwise(ink) if other - one > 1)
        is_justified = len(gaps) > 1 and gaps[-1] - gaps[0] < line.height
        return not is_justified and not is_labelled(line.text)

    def _strike(self, line: Line, characters: list[str], start: int, drawing: Drawing) -> None:
        low, high = (line.top + share * line.height for share in _STRIKE_BAND)
        reach = 4 * line.height  # a rule that runs on far beyond both ends is a divider with a caption on it
        rules = [
            rule
            for rule in between(drawing.strokes, low, high)
            if rule.end > line.left
            and rule.start < line.right
            and (rule.start > line.left - reach or rule.end < line.right + reach)
        ]
        if not rules:
            return
        marks: list[bool] = []
        for index, character in enumerate(characters, start):
            middle = (self._left[index] + self._right[index]) / 2
            marks.append(marks[-1] if character.isspace() else any(rule.start <= middle <= rule.end for rule in rules))
        groups = groupby(zip(characters, marks, strict=True), itemgetter(1))
        line.runs = [(_spelt_out("".join(map(itemgetter(0), group))), mark) for mark, group in groups]


def _spelt(text: str) -> str:
    return " ".join(_spelt_out(text).split())


def _spelt_out(text: str) -> str:
    return _SPECIAL.sub(lambda found: _SPELLING[found[0]], text)


def _turned(boxes: Any, turn: int) -> list[list[float]]:
    """Lefts, tops, rights and bottoms in upright coordinates, from PDFium's own, where y grows up the page."""
    sides: list[list[float]] = [boxes[side::4] for side in range(4)]
    signs = ((1, -1), (-1, -1), (-1, 1), (1, 1))[turn]
    turned = [sides[(side + turn) % 4] for side in range(4)]
    return [values if signs[side % 2] > 0 else [-value for value in values] for side, values in enumerate(turned)]


def join_pieces(pieces: list[Line]) -> list[Line]:
    """Put back together a line that a superscript, a tab or a change of font broke."""
    lines: list[Line] = []
    for piece in pieces:
        last = lines[-1] if lines else None
        if last is None or not _continues(last, piece):
            lines.append(piece)
            continue
        space = " " if piece.left - last.right > _NARROWEST_SPACE * max(last.height, piece.height) else ""
        main = max(last, piece, key=lambda line: len(line.text))
        runs = [*(last.runs or [(last.text, False)]), (space, False), *(piece.runs or [(piece.text, False)])]
        lines[-1] = Line(last.text + space + piece.text, last.left, main.top, piece.right, main.bottom)
        lines[-1].stands_alone = piece.left - last.right > _COLUMN_GAP * main.height and not is_labelled(last.text)
        lines[-1].runs = [run for run in runs if run[0]] if last.runs or piece.runs else ()
        lines[-1].parts = _joined_parts(last, piece)
    return lines


def _joined_parts(last: Line, piece: Line) -> list[Line]:
    before, after = list(last.parts or [last]), list(piece.parts or [piece])
    if piece.left - last.right > _NARROWEST_GUTTER * max(last.height, piece.height):
        return before + after
    return [*before[:-1], *join_pieces([before[-1], after[0]]), *after[1:]] if last.parts or piece.parts else []


def _continues(last: Line, piece: Line) -> bool:
    overlap = min(last.bottom, piece.bottom) - max(last.top, piece.top)
    return overlap > 0.5 * min(last.height, piece.height) and piece.left > last.right - last.height
