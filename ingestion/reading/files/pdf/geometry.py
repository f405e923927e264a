"""What is drawn on a page besides its text: straight lines and pictures."""

# mypy: disable-error-code="attr-defined, no-untyped-call"

import ctypes
import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

Box = tuple[float, float, float, float]  # left, top, right, bottom; y grows down the page
Point = tuple[float, float]

_THICKEST_RULE = 2.5
_NARROWEST_CELL = 8
_MOST_SEGMENTS = 4000
_DEEPEST_FORM = 12


class Rule(NamedTuple):
    """A horizontal or vertical line: where it lies on one axis, and its extent along the other."""

    at: float
    start: float
    end: float


@dataclass
class Drawing:
    horizontal: list[Rule] = field(default_factory=list)
    vertical: list[Rule] = field(default_factory=list)
    strokes: list[Rule] = field(default_factory=list)  # the horizontal lines that show, and so may strike text
    pictures: list[Box] = field(default_factory=list)
    shapes: int = 0
    white_walls: list[Rule] = field(default_factory=list)
    shades: list[Box] = field(default_factory=list)
    picture_digests: set[bytes] = field(default_factory=set)

    def add_rule(self, box: Box, *, is_white: bool = False) -> bool:
        left, top, right, bottom = box
        width, height = right - left, bottom - top
        if min(width, height) > _THICKEST_RULE:
            return False
        if width > height:
            self.horizontal.append(Rule((top + bottom) / 2, left, right))
            if not is_white:
                self.strokes.append(self.horizontal[-1])
        elif height > _THICKEST_RULE:
            self.vertical.append(Rule((left + right) / 2, top, bottom))
            if is_white:
                self.white_walls.append(self.vertical[-1])
        return True


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect_left(rules, (low,)) : bisect_right(rules, (high,))]


def placed(matrix: PdfMatrix, left: float, bottom: float, right: float, top: float) -> Box:
    return matrix.on_rect(left, bottom, right, top)  # type: ignore[no-any-return]


def drawing_of(page: Any, upright: PdfMatrix) -> Drawing:
    drawing = Drawing()
    for item, kind, matrix in objects(page, upright):
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            drawing.pictures.append(_bounds(item, matrix))
            drawing.picture_digests.add(_digest_of_picture(item))
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            _add_path(drawing, item, matrix)
    drawing.horizontal, drawing.vertical = merged(drawing.horizontal), merged(drawing.vertical)
    drawing.strokes = merged(drawing.strokes)
    for unseen in (_shaded_sides, _open_sides):
        if sides := unseen(drawing):
            drawing.vertical = merged(drawing.vertical + sides)
    return drawing


def _digest_of_picture(item: Any) -> bytes:
    size = pdfium.FPDFImageObj_GetImageDataRaw(item, None, 0)
    stream = ctypes.create_string_buffer(size)
    pdfium.FPDFImageObj_GetImageDataRaw(item, stream, size)
    return hashlib.sha256(stream).digest()


def _shaded_sides(drawing: Drawing) -> list[Rule]:
    """Where white lines part shaded cells, the outer side of a row is only the edge of its shade."""
    walls = sorted(drawing.white_walls)
    sides: list[Rule] = []
    for left, top, right, bottom in drawing.shades if walls else ():
        for walled, other in ((left, right), (right, left)):
            if _has_wall(walls, walled, top, bottom, _THICKEST_RULE):
                sides += [] if _has_wall(drawing.vertical, other, top, bottom) else [Rule(other, top, bottom)]
    return sides


def _has_wall(walls: list[Rule], at: float, top: float, bottom: float, reach: float = _NARROWEST_CELL) -> bool:
    return any(wall.start < (top + bottom) / 2 < wall.end for wall in between(walls, at - reach, at + reach))


def _open_sides(drawing: Drawing) -> list[Rule]:
    """The outer walls of tables that are ruled only inside: they stand where the lines between the rows end."""
    sides: list[Rule] = []
    for wall in drawing.vertical:
        level = between(drawing.horizontal, wall.start - _THICKEST_RULE, wall.end + _THICKEST_RULE)
        crossing = [rule for rule in level if rule.start + _NARROWEST_CELL < wall.at < rule.end - _NARROWEST_CELL]
        if len(crossing) > 1:
            for at in (max(rule.start for rule in crossing), min(rule.end for rule in crossing)):
                if not _has_wall(drawing.vertical, at, wall.start, wall.end):
                    sides.append(wall._replace(at=at))
    return sides


def objects(parent: Any, matrix: PdfMatrix, depth: int = 0) -> Iterator[tuple[Any, int, PdfMatrix]]:
    """Every object of a page, those inside forms included, with the matrix that places it."""
    count, get = (
        (pdfium.FPDFFormObj_CountObjects, pdfium.FPDFFormObj_GetObject)
        if depth
        else (pdfium.FPDFPage_CountObjects, pdfium.FPDFPage_GetObject)
    )
    for index in range(count(parent)):
        item = get(parent, index)
        kind = pdfium.FPDFPageObj_GetType(item)
        if kind != pdfium.FPDF_PAGEOBJ_FORM:
            yield item, kind, matrix
        elif depth < _DEEPEST_FORM:
            yield from objects(item, _matrix(item).multiply(matrix), depth + 1)


def merged(rules: list[Rule]) -> list[Rule]:
    """In order, with the pieces of one line joined: borders are drawn cell by cell."""
    whole: list[Rule] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.at), rule.start)):
        if whole and round(whole[-1].at) == round(rule.at) and rule.start <= whole[-1].end + 2:
            whole[-1] = whole[-1]._replace(end=max(rule.end, whole[-1].end))
        else:
            whole.append(rule)
    return sorted(whole)


def _matrix(item: Any) -> Any:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, matrix)
    return PdfMatrix.from_raw(matrix)


def _bounds(item: Any, matrix: PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    pdfium.FPDFPageObj_GetBounds(item, *sides)
    return placed(matrix, *(side.value for side in sides))


def _add_path(drawing: Drawing, path: Any, matrix: PdfMatrix) -> None:
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    is_clear, is_white = _paint(path, bool(is_stroked.value))
    if not (is_filled.value or is_stroked.value) or is_clear:
        return
    segments = pdfium.FPDFPath_CountSegments(path)
    if segments <= 6:
        if drawing.add_rule(box := _bounds(path, matrix), is_white=is_white):
            return
        if is_filled.value and not is_white:
            drawing.shades.append(box)
    if is_white and not is_stroked.value:  # a background
        return
    drawing.shapes += 0 if is_white else segments
    for points in _outlines(path, min(segments, _MOST_SEGMENTS), _matrix(path).multiply(matrix)):
        if is_stroked.value:
            for edge in pairwise(points):
                drawing.add_rule(_around(edge), is_white=is_white)
        elif len(points) > 3:
            drawing.add_rule(_around(points))


def _paint(path: Any, is_stroked: bool) -> tuple[bool, bool]:
    """Whether a path is transparent, and whether it is white. White lines part the cells of shaded tables."""
    red, green, blue, alpha = colour = [ctypes.c_uint() for _ in range(4)]
    is_known = (pdfium.FPDFPageObj_GetStrokeColor if is_stroked else pdfium.FPDFPageObj_GetFillColor)(path, *colour)
    return bool(is_known) and not alpha.value, bool(is_known) and min(red.value, green.value, blue.value) > 250


def _outlines(path: Any, segments: int, matrix: PdfMatrix) -> Iterator[list[Point]]:
    """The path's stretches of straight lines."""
    points: list[Point] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(segments):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO:
            yield points
            points = []
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
    yield points


def _around(points: "list[Point] | tuple[Point, Point]") -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
