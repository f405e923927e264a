"""Find the rows of tables that have no grid, by where each piece of text lies from the one drawn before it.

Programs draw a table cell by cell or line by line. Either way, a step to the right at the same height is the next cell.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise

from ingestion.reading.files.openings import is_labelled, is_unfinished
from ingestion.reading.files.pdf.lines import join_pieces
from ingestion.reading.files.pdf.margins import Page
from ingestion.reading.files.pdf.tables import ARTICLE, VALUE, Item, Row, unstacked
from ingestion.reading.files.reflow import Line

# In heights of a line.
_CLEAR_GUTTER = 1.5  # wider than any space that a typist or a justified line leaves
_WRAP_GAP = 0.45  # between two lines of one paragraph
_CELL_GAP = 1.2  # between two paragraphs of one cell
_ROW_GAP = 3.5
_EVEN_GAPS = 0.2

_MOST_LINES_IN_CELL = 16  # more are a column of the page
_MOST_LINES_IN_EVERY_CELL = 7
_MOST_LINES_BETWEEN_ROWS = 3
_MOST_LINES_BESIDE_ARTICLE = 2
_LONE_ROW_CELLS = 3
_FEWEST_LINES_AT_MARGIN = 3
_MOST_UNFILLED_COLUMNS = 3  # beyond the cells of the fullest row
_MIXED_SIZES = 1.45
_OPERATOR = re.compile(r"[ ()\[\],/=×∑\uf028-\uf03d\uf0b4\uf0e5-\uf0fa]+")
_MARK = re.compile(r"[(\[]?(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[IVXLC]+)[)\].:º°]?(?: ?[-–—])?|\W{1,3}")


@dataclass(slots=True)
class _Piece:
    line: Line
    whole: Line  # the printed line that it is a part of
    page: int


class _Cell:
    def __init__(self, pieces: list[_Piece]) -> None:
        self.pieces = pieces
        self.lines = [piece.line for piece in pieces]
        self.left, self.right = min(line.left for line in self.lines), max(line.right for line in self.lines)
        self.top, self.bottom = self.lines[0].top, self.lines[-1].bottom
        self.text = self.lines[0].text


@dataclass
class _Band:
    """Cells side by side: a row, or one printed line of a row."""

    cells: list[_Cell]
    start: int  # among the pieces
    end: int

    @property
    def page(self) -> int:
        return self.cells[0].pieces[0].page

    @property
    def height(self) -> float:
        return self.cells[0].lines[0].height

    @property
    def top(self) -> float:
        return min(cell.top for cell in self.cells)

    @property
    def bottom(self) -> float:
        return max(cell.bottom for cell in self.cells)

    @property
    def gutters(self) -> list[tuple[float, float]]:
        return [(one.right, other.left) for one, other in pairwise(self.cells)]

    @property
    def is_clear(self) -> bool:
        """Whether it is more than a label and its text, or a line with a wide space."""
        cells = self.cells
        if len(cells) > 1 and _is_label(cells[0]) and not VALUE.fullmatch(cells[1].text):
            cells = cells[1:]
        return any(other.left - one.right > _CLEAR_GUTTER * self.height for one, other in pairwise(cells))


def gather_rows(pages: list[Page]) -> None:
    """Put rows in place of the lines that make up tables, also where one runs on to the next page."""
    items = [(number, item) for number, page in enumerate(pages) for item in page.items]
    replaced: dict[int, list[Item]] = {}
    for _, run in groupby(items, lambda entry: isinstance(entry[1], Line)):
        pieces = _pieces([(number, line) for number, line in run if isinstance(line, Line)])
        for table in filter(_is_table, _groups(_bands(pieces), pieces)):
            replaced |= _rows(_with_lone_cells(table, pieces))
    if replaced:
        for page in pages:
            page.items = [new for item in page.items for new in replaced.get(id(item), [item])]


def _pieces(lines: list[tuple[int, Line]]) -> list[_Piece]:
    pieces: list[_Piece] = []
    margins = Counter(round(line.right) for _, line in lines if not line.parts and " " in line.text)
    for number, line in reversed(lines):
        parts = (
            [] if margins[round(line.right)] >= _FEWEST_LINES_AT_MARGIN and _is_justified(line) else list(line.parts)
        )
        if parts and pieces and pieces[-1].page == number:
            parts = _without_stretched_spaces(parts, pieces[-1].line)
        pieces += [_Piece(part, line, number) for part in reversed(parts if len(parts) > 1 else [line])]
    return pieces[::-1]


def _is_justified(line: Line) -> bool:
    """Whether its parts are single words, evenly spread."""
    gaps = [other.left - one.right for one, other in pairwise(line.parts)]
    is_even = bool(gaps) and max(gaps) - min(gaps) < _EVEN_GAPS * line.height
    return is_even and len(line.parts) == line.text.count(" ") + 1 and not VALUE.fullmatch(line.parts[-1].text)


def _without_stretched_spaces(parts: list[Line], below: Line) -> list[Line]:
    """A narrow cell that is justified has spaces as wide as gutters. Its next line runs under them."""
    last = parts[-1]
    first = next((at for at, part in enumerate(parts[:-1]) if abs(part.left - below.left) < 1), None)
    is_next = abs(below.top - last.bottom) < _CELL_GAP * below.height and below.right < last.right + 1
    if first is None or not is_next or not _runs_on(last, below):
        return parts
    second = parts[first + 1]
    if below.right <= second.left and not (" " not in second.text and is_unfinished(second.text)):
        return parts
    return parts[:first] + join_pieces(parts[first:])


def _is_label(cell: _Cell) -> bool:
    is_short = len(cell.lines) == 1 and cell.text.count(" ") < 2
    return is_short and bool(_MARK.fullmatch(cell.text) or (is_labelled(f"{cell.text} ") and len(cell.text) < 17))


def _bands(pieces: list[_Piece]) -> list[_Band]:
    bands: list[_Band] = []
    floor, at = 0, 1
    while at < len(pieces):
        band = _band(pieces, floor, at) if _steps_right(pieces[at - 1], pieces[at]) else None
        if band:
            bands.append(band)
            floor = at = band.end
        at += 1
    return bands


def _steps_right(last: _Piece, piece: _Piece) -> bool:
    return piece.line.left >= last.line.right and piece.line.top < last.line.bottom and piece.page == last.page


def _is_under(above: _Piece, piece: _Piece, gap: float) -> bool:
    upper, line = above.line, piece.line
    is_next = -0.5 * line.height < line.top - upper.bottom < gap * line.height
    return is_next and above.page == piece.page and line.left < upper.right and line.right > upper.left


def _band(pieces: list[_Piece], floor: int, step: int) -> _Band | None:
    """The band whose second cell starts at `step`."""
    start = step - 1
    while start > floor and pieces[start].whole is not pieces[start - 1].whole and _shares_cell(pieces, start, step):
        start -= 1
    cells, at = [_Cell(pieces[start:step])], step
    while at < len(pieces) and (at == step or _is_beside(cells, pieces[at])):
        end = at + 1
        while end < len(pieces) and _is_under(pieces[end - 1], pieces[end], _CELL_GAP):
            line = pieces[end].line
            is_within_row = line.top < max(cell.bottom for cell in cells)
            if line.left < cells[-1].right or not (is_within_row or _wraps(pieces, end)):
                break
            end += 1
        cells.append(_Cell(pieces[at:end]))
        at = end
    splits_a_line = any(0 < edge < len(pieces) and pieces[edge].whole is pieces[edge - 1].whole for edge in (start, at))
    return None if splits_a_line or cells[1].bottom <= cells[0].top else _Band(cells, start, at)


def _shares_cell(pieces: list[_Piece], at: int, step: int) -> bool:
    """Whether the piece before `at` is in the first cell too, rather than a caption or a row of its own."""
    above, line, neighbour = pieces[at - 1].line, pieces[at].line, pieces[step].line
    if above.right > neighbour.left or not _is_under(pieces[at - 1], pieces[at], _CELL_GAP):
        return False
    if above.bottom > neighbour.top + 0.3 * line.height:
        return True
    if not _is_under(pieces[at - 1], pieces[at], _WRAP_GAP):
        return False
    # A cell beside this one may be centred on it.
    is_centred = pieces[step - 1].line.bottom - neighbour.bottom > neighbour.top - above.top - 0.5 * line.height
    return is_centred or _runs_on(above, line)


def _wraps(pieces: list[_Piece], at: int) -> bool:
    """Whether a piece below the rest of its row still belongs to the cell above it."""
    piece = pieces[at]
    opens_row = at + 1 < len(pieces) and _steps_right(piece, pieces[at + 1])
    if opens_row and pieces[at + 1].line.top > piece.line.top - 0.3 * piece.line.height:
        return False
    is_another_value = VALUE.fullmatch(piece.line.text) and VALUE.fullmatch(pieces[at - 1].line.text)
    return _is_under(pieces[at - 1], piece, _WRAP_GAP) and not is_another_value


def _is_beside(cells: list[_Cell], piece: _Piece) -> bool:
    line = piece.line
    is_level = line.top < max(cell.bottom for cell in cells)
    return is_level and line.left >= cells[-1].lines[-1].right and piece.page == cells[0].pieces[0].page


def _runs_on(above: Line, line: Line) -> bool:
    return (line.text[0].islower() and not is_labelled(line.text)) or is_unfinished(above.text)


def _groups(bands: list[_Band], pieces: list[_Piece]) -> list[list[_Band]]:
    """Bands that follow one another with a gutter in common."""
    groups: list[list[_Band]] = []
    for band in filter(_may_be_row, bands):
        if groups and _follows(groups[-1][-1], band, pieces):
            groups[-1].append(band)
        else:
            groups.append([band])
    return groups


def _may_be_row(band: _Band) -> bool:
    tallest = max(len(cell.lines) for cell in band.cells)
    heights = [cell.lines[0].height for cell in band.cells]
    if max(heights) > _MIXED_SIZES * min(heights) or any(_OPERATOR.fullmatch(cell.text) for cell in band.cells):
        return False  # a formula, or a form with blanks
    if any(ARTICLE.match(line.text) for cell in band.cells for line in cell.lines):
        return tallest <= _MOST_LINES_BESIDE_ARTICLE and not ARTICLE.match(band.cells[0].text)
    is_list_entry = len(band.cells) == 2 and _is_label(band.cells[0]) and is_labelled(f"{band.cells[0].text} ")
    if is_list_entry and not VALUE.fullmatch(band.cells[1].text):
        return False
    shortest = min(len(cell.lines) for cell in band.cells)
    return (tallest <= _MOST_LINES_IN_CELL and shortest <= _MOST_LINES_IN_EVERY_CELL) or _is_stack(band)


def _is_stack(band: _Band) -> bool:
    return len(unstacked(Row(band.top, band.bottom, [], {cell.left: cell.lines for cell in band.cells}))) > 1


def _follows(last: _Band, band: _Band, pieces: list[_Piece]) -> bool:
    between = pieces[last.end : band.start]
    if any(piece.line is not piece.whole for piece in between):
        return False
    bottom = between[-1].line.bottom if between else last.bottom
    if len(between) > _MOST_LINES_BETWEEN_ROWS or (
        band.page == last.page and band.top - bottom > _ROW_GAP * band.height
    ):
        return False
    shared = [(max(a, c), min(b, d)) for a, b in last.gutters for c, d in band.gutters if max(a, c) < min(b, d)]
    return any(all(piece.line.right < end or piece.line.left > start for piece in between) for start, end in shared)


def _is_table(bands: list[_Band]) -> bool:
    clear = [band for band in bands if band.is_clear]
    if not clear or len(_columns(bands)) > max(len(band.cells) for band in bands) + _MOST_UNFILLED_COLUMNS:
        return False
    if any(band.page == last.page and band.top < last.bottom - band.height / 2 for last, band in pairwise(bands)):
        return False
    if len(clear) > 1:
        return True
    (band,) = clear
    worded = [cell for cell in band.cells if sum(map(str.isalnum, cell.text)) > 1 and not _is_label(cell)]
    return _is_stack(band) or len(worded) >= _LONE_ROW_CELLS


def _with_lone_cells(table: list[_Band], pieces: list[_Piece]) -> list[_Band]:
    """Add the single pieces between the bands, and those after the last that finish one of its cells."""
    bands: list[_Band] = []
    for band in table:
        bands += [
            _Band([_Cell([pieces[at]])], at, at + 1) for at in range(bands[-1].end if bands else 0, band.start) if bands
        ]
        bands.append(band)
    for at in range(table[-1].end, min(table[-1].end + _MOST_LINES_IN_CELL, len(pieces))):
        line = pieces[at].line
        overlapped = [cell for cell in table[-1].cells if cell.left < line.right and line.left < cell.right]
        if len(overlapped) != 1 or line is not pieces[at].whole or not _runs_on(pieces[at - 1].line, line):
            break
        bands.append(_Band([_Cell([pieces[at]])], at, at + 1))
    return bands


def _columns(bands: list[_Band]) -> list[list[float]]:
    """The left and right of each column. A cell over two columns widens neither."""
    columns: list[list[float]] = []
    for band in sorted(bands, key=lambda band: -len(band.cells)):
        for cell in band.cells:
            under = [column for column in columns if column[0] < cell.right and cell.left < column[1]]
            if len(under) == 1:
                under[0][:] = min(under[0][0], cell.left), max(under[0][1], cell.right)
            elif not under and not (columns and len(band.cells) == 1):
                columns.append([cell.left, cell.right])
    return sorted(columns)


def _rows(bands: list[_Band]) -> dict[int, list[Item]]:
    """What takes the place of each printed line: its row for the first, nothing for the others."""
    columns = _columns(bands)
    walls = [left for left, _ in columns] + [columns[-1][1]]
    rows: list[tuple[Line, Row]] = []
    for previous, band in zip([None, *bands], bands, strict=False):
        cells: dict[float, list[Line]] = {}
        for cell in band.cells:
            left = next((left for left, right in columns if cell.left < right), columns[-1][0])
            cells.setdefault(left, []).extend(cell.lines)
        if previous and _is_rest_of(rows[-1][1], cells, previous, band):
            for left, lines in cells.items():
                rows[-1][1].cells[left] += lines
        else:
            rows.append((band.cells[0].pieces[0].whole, Row(band.top, band.bottom, walls, cells)))
    taken: dict[int, list[Item]] = {id(p.whole): [] for band in bands for cell in band.cells for p in cell.pieces}
    return taken | {id(first): list(unstacked(row)) for first, row in rows}


def _is_rest_of(row: Row, cells: dict[float, list[Line]], previous: _Band, band: _Band) -> bool:
    """Whether a band only holds more lines of the cells above it."""
    is_apart = band.page == previous.page and band.top - previous.bottom > _WRAP_GAP * band.height
    if is_apart or not cells.keys() <= row.cells.keys():
        return False
    if any(
        VALUE.fullmatch(lines[0].text) and VALUE.fullmatch(row.cells[left][-1].text) for left, lines in cells.items()
    ):
        return False
    running = [
        left
        for left, lines in cells.items()
        if _runs_on(row.cells[left][-1], lines[0]) and not row.cells[left][0].text[0].islower()
    ]
    first = min(row.cells)
    if first in cells:
        return first in running
    return bool(running) or len(cells) == 1
