"""Which cells of a spreadsheet are struck through, wholly or in part, which the reader of values does not say."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from lxml import etree

from ingestion.reading.files.archives import Archive
from ingestion.reading.files.markup import Element, attribute, name_of
from ingestion.reading.files.odt import Styles
from ingestion.reading.files.paragraphs import Run


class Strike(NamedTuple):
    """Cells that are struck alike. A cell with no `runs` is struck as a whole."""

    rows: range
    columns: range
    runs: list[Run]


_XLSX_STRIKE = re.compile(rb"""<(?:\w+:)?strike\b(?!\s+val=["'](?:0|false))""")
_ODS_STRIKE = re.compile(rb"""text-line-through-style=["'](?!none)""")
_COLUMN = re.compile(r"[A-Z]+")


def strikes_by_sheet(archive: Archive) -> dict[str, list[Strike]]:
    return _in_ods(archive) if "content.xml" in archive.names else _in_xlsx(archive)


def _streamed(data: bytes, *tags: str) -> Iterator[Element]:
    """Each element as it ends, then emptied: a large sheet takes gigabytes as a tree."""
    wanted = [f"{{*}}{tag}" for tag in tags]
    for _, element in etree.iterparse(io.BytesIO(data), tag=wanted, resolve_entities=False, remove_comments=True):
        yield element
        element.clear()


def _in_xlsx(archive: Archive) -> dict[str, list[Strike]]:
    def part(kind: str) -> bytes:
        place = next(iter(archive.related("xl/workbook.xml", kind).values()), f"xl/{kind}.xml")
        return archive.read(place) if place in archive.names else b""

    styles, strings = part("styles"), part("sharedStrings")
    struck_styles = _struck_xlsx_styles(styles) if _XLSX_STRIKE.search(styles) else set()
    has_strikes = bool(struck_styles or _XLSX_STRIKE.search(strings))
    texts = [_rich_text(text) for text in _streamed(strings, "si")] if has_strikes and strings else []
    places = archive.related("xl/workbook.xml", "worksheet")
    found: dict[str, list[Strike]] = {}
    for sheet in archive.optional_xml("xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
        data = archive.read(places[key]) if (key := attribute(sheet, "id")) in places else b""
        if data and (has_strikes or _XLSX_STRIKE.search(data)):
            found[attribute(sheet, "name")] = list(_xlsx_strikes(data, struck_styles, texts))
    return found


def _is_struck_font(font: Element) -> bool:
    strike = font.find("{*}strike")
    return strike is not None and attribute(strike, "val") not in ("0", "false")


def _struck_xlsx_styles(styles: bytes) -> set[str]:
    fonts: set[str] = set()
    struck: set[str] = set()
    for group in _streamed(styles, "fonts", "cellXfs"):
        if name_of(group) == "fonts":
            fonts = {str(number) for number, font in enumerate(group) if _is_struck_font(font)}
        else:
            struck = {str(number) for number, style in enumerate(group) if style.get("fontId", "0") in fonts}
    return struck


def _rich_text(text: Element | None) -> list[tuple[str, bool | None]]:
    """A run with no font of its own takes the cell's."""
    runs = () if text is None else text.iterfind("{*}r")
    fonts = ((run.findtext("{*}t") or "", run.find("{*}rPr")) for run in runs)
    return [(words, None if font is None else _is_struck_font(font)) for words, font in fonts]


def _xlsx_strikes(sheet: bytes, styles: set[str], texts: list[list[tuple[str, bool | None]]]) -> Iterator[Strike]:
    number = 0
    for row in _streamed(sheet, "row"):
        number, column = int(row.get("r", number + 1)), 0
        for cell in row.iterfind("{*}c"):
            letters = _COLUMN.match(cell.get("r", ""))
            column = reduce(lambda sum, letter: 26 * sum + ord(letter) - 64, letters[0], 0) if letters else column + 1
            is_struck = cell.get("s", "0") in styles
            shared = cell.findtext("{*}v") if cell.get("t") == "s" else None
            rich = texts[int(shared)] if shared and texts else _rich_text(cell.find("{*}is"))
            runs = [(words, is_struck if own is None else own) for words, own in rich]
            if any(struck for _, struck in runs) if runs else is_struck:
                yield Strike(range(number - 1, number), range(column - 1, column), runs)


def _in_ods(archive: Archive) -> dict[str, list[Strike]]:
    content = archive.read("content.xml")
    named = archive.read("styles.xml") if "styles.xml" in archive.names else b""
    if not (_ODS_STRIKE.search(content) or _ODS_STRIKE.search(named)):
        return {}
    sheet = _OdsSheet(Styles([archive.optional_xml("styles.xml")]))
    found: dict[str, list[Strike]] = {}
    for element in _streamed(content, "automatic-styles", "table-column", "table-row", "table"):
        if name_of(element) == "table":
            found[attribute(element, "name")] = sheet.strikes
            sheet = _OdsSheet(sheet.styles)
        else:
            sheet.take(element)
    return found


class _OdsSheet:
    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self.strikes: list[Strike] = []
        self._row = 0
        self._column_ends: list[int] = []
        self._column_styles: list[str] = []

    def take(self, element: Element) -> None:
        name = name_of(element)
        if name == "automatic-styles":
            self.styles.add(element)
        elif name == "table-column":
            start = self._column_ends[-1] if self._column_ends else 0
            self._column_ends.append(start + int(attribute(element, "number-columns-repeated", "1")))
            self._column_styles.append(attribute(element, "default-cell-style-name"))
        else:
            self._take_row(element)

    def _take_row(self, row: Element) -> None:
        rows = range(self._row, self._row + int(attribute(row, "number-rows-repeated", "1")))
        self._row, start = rows.stop, 0
        for cell in row:
            columns = range(start, start + int(attribute(cell, "number-columns-repeated", "1")))
            start = columns.stop
            if not (len(cell) or attribute(cell, "value-type")):
                continue
            own = attribute(cell, "style-name") or attribute(row, "default-cell-style-name")
            for part, style in [(columns, own)] if own else self._by_column(columns):
                is_struck = self.styles.is_struck(style, False)
                runs = [run for text in cell.iterfind("{*}p") for run in (*self._runs(text, is_struck), (" ", False))]
                marks = {struck for words, struck in runs if words.strip()} or {is_struck}
                if True in marks:
                    self.strikes.append(Strike(rows, part, runs if False in marks else []))

    def _by_column(self, columns: range) -> Iterator[tuple[range, str]]:
        at, start = bisect_right(self._column_ends, columns.start), columns.start
        while start < columns.stop:
            end = min(self._column_ends[at], columns.stop) if at < len(self._column_ends) else columns.stop
            yield range(start, end), self._column_styles[at] if at < len(self._column_styles) else ""
            at, start = at + 1, end

    def _runs(self, element: Element, is_struck: bool) -> Iterator[Run]:
        is_struck = self.styles.is_struck(attribute(element, "style-name"), is_struck)
        yield " " if name_of(element) in ("s", "tab", "line-break") else element.text or "", is_struck
        for child in element:
            yield from self._runs(child, is_struck)
            yield child.tail or "", is_struck
