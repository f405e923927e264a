"""Gather the text of ruled tables into rows and cells, so that rewrapping inside a cell is no change."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from ingestion.reading.files.pdf.geometry import Box, Drawing, Rule
from ingestion.reading.files.pdf.lines import join_pieces
from ingestion.reading.files.reflow import Line

_SLACK = 3
_MOST_LINES_IN_CELL = 45
_MOST_HEADING_ROWS = 4
_FEWEST_STACKED = 3
_LONGEST_SHARED_CELL = 300  # characters; a longer one is not said again in each row that it spans
ARTICLE = re.compile(r"Art\. ?\d")
VALUE = re.compile(r"(?:R\$ ?)?[-+(]?\d[\d.,/:]*\)? ?(?:%|h|dias?|m[eê]s(?:es)?|anos?)?|[-–—]")


@dataclass
class Row:
    top: float
    bottom: float
    walls: list[float]
    cells: dict[float, list[Line]] = field(default_factory=dict)  # by left edge
    shared: dict[float, list[Line]] = field(default_factory=dict)  # leading cells that reach down from a row above

    @property
    def text(self) -> str:
        return " ".join(line.text for _, lines in sorted(self.cells.items()) for line in lines)

    def columns(self) -> list[list[Line]]:
        """The cells from left to right, empty ones included: a mark that moves to another column is a change."""
        columns: list[list[Line]] = [[] for _ in self.walls]
        for left, lines in sorted((self.shared | self.cells).items()):
            columns[max(bisect_left(self.walls, left + 1) - 1, 0)] += lines
        return columns


Item = Line | Row


def arrange(pieces: list[Line], askew: list[Line], drawing: Drawing) -> tuple[list[Item], list[Line]]:
    """The page's lines and rows in reading order, and the turned text that belongs to no cell."""
    cells = [_cell_around(piece, drawing) for piece in pieces + askew]
    rows = _rows(zip(pieces + askew, cells, strict=True), drawing)
    items: list[Item] = []
    loose: list[Line] = []
    placed: set[int] = set()
    for index, (piece, cell) in enumerate(zip(pieces + askew, cells, strict=True)):
        row = rows.get(cell) if cell else None
        if row is None and index < len(pieces):
            loose.append(piece)
        elif row is not None and id(row) not in placed:
            placed.add(id(row))
            items += [*join_pieces(loose), *unstacked(row)]
            loose = []
    strays = [piece for piece, cell in zip(askew, cells[len(pieces) :], strict=True) if cell not in rows]
    return _rows_in_order(items + join_pieces(loose)), strays


def unstacked(row: Row) -> list[Row]:
    """Where nothing is drawn between rows, one cell holds a column of values, each level with the start of its row."""
    values = next((lines for lines in row.cells.values() if _is_column_of_values(lines)), None)
    if values is None or len(row.cells) < 2:
        return [row]
    starts = [line.top + line.height / 2 for line in values]
    rows = [Row(line.top, line.bottom, row.walls, shared=row.shared) for line in values]
    for left, lines in row.cells.items():
        for line in lines:
            rows[max(bisect_left(starts, line.bottom) - 1, 0)].cells.setdefault(left, []).append(line)
    first = min(row.cells)
    is_level = all(first in part.cells and abs(part.cells[first][0].top - part.top) < _SLACK for part in rows)
    others = [lines for part in rows[1:] for lines in part.cells.values()]
    runs_on = any(lines[0].text[0].islower() for lines in others) and not row.cells[first][0].text[0].islower()
    return rows if is_level and not runs_on and all(len(part.cells) > 1 for part in rows) else [row]


def _is_column_of_values(lines: list[Line]) -> bool:
    """Whether the cell holds one value a line. Its first line may be a heading."""
    return len(lines) >= _FEWEST_STACKED and all(VALUE.fullmatch(line.text) for line in lines[1:])


def _rows_in_order(items: list[Item]) -> list[Item]:
    """Sort the rows, since cells that span several of them are drawn out of order."""
    start = 0
    for index, item in enumerate([*items, None]):
        if not isinstance(item, Row):
            items[start:index] = sorted(items[start:index], key=lambda row: row.top)
            start = index + 1
    return items


def _cell_around(piece: Line, drawing: Drawing) -> Box | None:
    x, y = (piece.left + piece.right) / 2, (piece.top + piece.bottom) / 2
    sides = _nearest(drawing.vertical, x, y)
    if not sides:
        return None
    left, right = sides
    # Underlines and strikes stop short of the cell's sides. A row cut by the page may lack a border there.
    place = bisect_left(drawing.horizontal, (y,))
    borders = []
    for indexes, end in (
        (range(place - 1, -1, -1), max(left.start, right.start)),
        (range(place, len(drawing.horizontal)), min(left.end, right.end)),
    ):
        rules = (drawing.horizontal[index] for index in indexes)
        spanning = (rule.at for rule in rules if rule.start <= left.at + _SLACK and rule.end >= right.at - _SLACK)
        borders.append(next((at for at in spanning if abs(at - y) > 2), end))
    return left.at, max(borders[0], left.start, right.start), right.at, min(borders[1], left.end, right.end)


def _nearest(rules: list[Rule], x: float, y: float) -> tuple[Rule, Rule] | None:
    place = bisect_left(rules, (x,))
    left = next((rules[index] for index in range(place - 1, -1, -1) if rules[index].start < y < rules[index].end), None)
    right = next(
        (rules[index] for index in range(place, len(rules)) if rules[index].start < y < rules[index].end), None
    )
    return (left, right) if left and right else None


def _rows(pieces: Iterable[tuple[Line, Box | None]], drawing: Drawing) -> dict[Box | None, Row]:
    contents: dict[Box, list[Line]] = {}
    for piece, cell in pieces:
        if cell:
            contents.setdefault(cell, []).append(piece)
    bands: list[list[Box]] = []
    for cell in sorted(contents, key=lambda cell: cell[1]):
        if not bands or cell[1] - bands[-1][0][1] > _SLACK:
            bands.append([])
        bands[-1].append(cell)
    rows: dict[Box | None, Row] = {}
    spanning: list[tuple[Box, list[Line]]] = []
    for band in bands:
        top, bottom = band[0][1], min(cell[3] for cell in band)
        row = Row(top, bottom, _walls(drawing, (top + bottom) / 2))
        for cell in band:
            row.cells.setdefault(cell[0], []).extend(join_pieces(contents[cell]))
        spanning = [(cell, lines) for cell, lines in spanning if cell[3] > top + _SLACK]
        if _is_tabular(row):
            rows |= dict.fromkeys(band, row)
            row.shared = {cell[0]: lines for cell, lines in spanning if cell[0] < min(row.cells)}
            spanning += [(cell, row.cells[cell[0]]) for cell in band if _is_short(row.cells[cell[0]])]
    return rows


def _is_short(lines: list[Line]) -> bool:
    return sum(len(line.text) for line in lines) <= _LONGEST_SHARED_CELL


def _walls(drawing: Drawing, y: float) -> list[float]:
    """Where rules cross this height, a double rule counting once."""
    places = [rule.at for rule in drawing.vertical if rule.start < y < rule.end]
    return places[:1] + [at for before, at in pairwise(places) if at - before > 2 * _SLACK]


def _is_tabular(row: Row) -> bool:
    """False for a frame around running text, or the rules between a gazette's columns."""
    holds_text = any(
        len(lines) > _MOST_LINES_IN_CELL or (len(lines) > 8 and any(ARTICLE.match(line.text) for line in lines))
        for lines in row.cells.values()
    )
    return len(row.walls) > 2 and (not holds_text or len(unstacked(row)) > 1)


def continue_table(before: list[Item], page: list[Item], table: list[Row]) -> None:
    """Where a table runs on to a new page, drop its repeated heading and mend the row that the break cut."""
    last = before[-1] if before else None
    if not isinstance(last, Row):
        return
    for heading in table[:_MOST_HEADING_ROWS]:
        if not (page and isinstance(page[0], Row) and page[0].text == heading.text):
            break
        del page[0]
    first = page[0] if page else None
    if isinstance(first, Row) and _is_remainder(last, first):
        for left, lines in first.cells.items():
            last.cells[min(last.cells, key=lambda edge: abs(edge - left))] += lines
        del page[0]
    shared = last.shared
    for row in page:
        if not isinstance(row, Row) or row.walls != last.walls:
            break
        start = min(row.shared | row.cells)
        shared = {left: lines for left, lines in shared.items() if left < start - _SLACK}
        row.shared = shared | row.shared


def _is_remainder(last: Row, first: Row) -> bool:
    above = [
        next((lines for edge, lines in last.cells.items() if abs(edge - left) < _SLACK), None) for left in first.cells
    ]
    if None in above:
        return False
    lacks_first_cell = min(first.cells) > min(last.cells) + _SLACK
    runs_on = any(
        lines[0].text[0].islower() and lines[0].text[1:2] != ")" and upper and not upper[0].text[0].islower()
        for upper, lines in zip(above, first.cells.values(), strict=True)
    )
    return runs_on or (lacks_first_cell and len(first.cells) == 1)
