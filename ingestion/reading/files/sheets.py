"""Spreadsheets: the values of their cells, which of them are struck, their hyperlinks and their pictures."""

import html
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError

from ingestion.reading.files import limits
from ingestion.reading.files.appearance import archived_objects, whole_file
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.hyperlinks import field_targets, hyperlinks
from ingestion.reading.files.paragraphs import Run, marked_row, paragraph, plain, row
from ingestion.reading.files.pictures import office_pictures, picture_links
from ingestion.reading.files.sniffing import OLE
from ingestion.reading.files.struck_cells import Strike, strikes_by_sheet
from ingestion.reading.files.struck_xls import strikes_in_xls
from ingestion.reading.model import Block, Content

# The XML of a large sheet takes gigabytes as a tree, so the first child of each frame is looked for in its bytes.
_FRAMED_PICTURE = re.compile(rb'<draw:frame\b[^<]*+<draw:image\b[^<>]*?:href="(?:\./)?([^"<]+)"')
_LINKED_TEXT = re.compile(rb'<(?:text|draw):a\b[^<>]*?:href="([^"<]+)"')
_LINK_FORMULA = re.compile(rb"HYPERLINK\([^<>]{1,2100}")


def read_workbook(data: bytes, job: limits.Job) -> Content:
    archive = None if data.startswith(OLE) else Archive(data, job)  # refuses bombs before the native reader meets them
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise limits.encrypted() from error
    strikes = strikes_by_sheet(archive) if archive else strikes_in_xls(data)
    blocks: list[Block] = []
    for name in workbook.sheet_names:
        job.progress()
        blocks += plain(name, heading=1)
        blocks += _rows(_sheet(workbook, name), strikes.get(name, []))
    if archive is None:
        return Content(blocks, appearance=whole_file(data))
    links = hyperlinks(_link_targets(archive)) + picture_links(archive, _pictures(archive))
    return Content(blocks, links=links, appearance=archived_objects(archive))


def _rows(sheet: CalamineSheet, strikes: list[Strike]) -> Iterator[Block]:
    """A row with struck cells gives what is struck, as not in force, and then what is left."""
    values = sheet.to_python()
    top, left = sheet.start or (0, 0)
    struck: defaultdict[int, dict[int, list[Run]]] = defaultdict(dict)
    for rows, columns, runs in strikes:
        for number in range(max(rows.start - top, 0), min(rows.stop - top, len(values))):
            for column in range(max(columns.start - left, 0), min(columns.stop - left, len(values[number]))):
                struck[number][column] = runs or [(_written(values[number][column]), True)]
    for number, cells in enumerate(values):
        if number in struck:
            marked = struck[number]
            yield from marked_row(
                [paragraph(marked.get(at, [(_written(cell), False)])) for at, cell in enumerate(cells)]
            )
        else:
            yield from row(map(_written, cells))


def _link_targets(archive: Archive) -> Iterator[str]:
    for part in ["content.xml"] if "content.xml" in archive.names else _worksheets(archive):
        data = archive.read(part)
        yield from archive.targets(part, "hyperlink").values()
        yield from map(_unescaped, _LINKED_TEXT.findall(data))
        yield from (target for code in _LINK_FORMULA.findall(data) for target in field_targets(_unescaped(code)))


def _unescaped(xml: bytes) -> str:
    return html.unescape(xml.decode(errors="replace"))


def _worksheets(archive: Archive) -> list[str]:
    return sorted(set(archive.related("xl/workbook.xml", "worksheet").values()))


def _pictures(archive: Archive) -> list[str]:
    if "content.xml" in archive.names:
        return [place.decode() for place in _FRAMED_PICTURE.findall(archive.read("content.xml"))]
    sheets = _worksheets(archive)
    drawings = dict.fromkeys(drawing for sheet in sheets for drawing in archive.related(sheet, "drawing").values())
    return [place for drawing in drawings for place in office_pictures(archive, drawing, archive.xml(drawing))]


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise limits.LimitError("A planilha passa do limite de 100 milhões de células.") from error
        raise


def _written(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # all the digits that a spreadsheet shows; further ones differ on each recalculation
    if isinstance(value, bool):
        return "VERDADEIRO" if value else "FALSO"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
