"""The sheets of an XLSX file, with their hyperlinks and merged cells."""

import io
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ingestion.reading.files import limits
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.markup import Element, attribute
from ingestion.reading.model import UnreadableError
from monitor.importing.sheets.grid import MAX_CELLS, MAX_EXPANDED_BYTES, Grid, Line

WORKBOOK = "xl/workbook.xml"

Place = tuple[int, int]  # row and column, from 0

_REFERENCE = re.compile(r"([A-Z]+)([0-9]+)")
_HYPERLINK = re.compile(r'\s*HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)


def read_sheets(data: bytes) -> list[Grid]:
    try:
        return list(_sheets(data))
    except ValidationError:
        raise
    except UnreadableError as error:
        raise ValidationError(str(error)) from None
    except Exception as error:  # the ZIP, XML and workbook readers each have their own
        raise ValidationError(str(limits.damaged("xlsx"))) from error


def _sheets(data: bytes) -> Iterator[Grid]:
    job = limits.Job()
    archive = Archive(data, job)
    limits.enforce(job.expanded_bytes, MAX_EXPANDED_BYTES, "MB depois de descompactado")
    parts = archive.related(WORKBOOK, "worksheet")
    part_of = {tab.get("name"): parts.get(attribute(tab, "id")) for tab in archive.xml(WORKBOOK).iter("{*}sheet")}
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for tab in workbook.sheets_metadata:
        if tab.visible != SheetVisibleEnum.Visible:
            yield Grid([], tab.name, hidden=True)
        elif tab.typ == SheetTypeEnum.WorkSheet:
            formulas = _survey(archive.xml(part_of[tab.name] or ""))
            sheet = workbook.get_sheet_by_name(tab.name, load_hyperlinks=True, load_merged_cells=True)
            yield Grid(_lines(sheet, formulas), tab.name)


def _survey(sheet: Element) -> dict[Place, str]:
    """The targets of HYPERLINK formulas, which calamine leaves out. Refuses a sheet too large for it to load."""
    targets, height, width = {}, 0, 0
    for row_index, row in enumerate(sheet.iter("{*}row")):
        for column_index, cell in enumerate(row):
            if len(cell):
                place = _place(cell.get("r", "")) or (int(row.get("r", row_index + 1)) - 1, column_index)
                height, width = max(height, place[0] + 1), max(width, place[1] + 1)
                if formula := _HYPERLINK.match(cell[0].text or ""):
                    targets[place] = formula[1]
    _check_cells(height * width)
    return targets


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        text = _("A planilha passa do limite de %(limit)d células. Apague o que estiver solto longe da tabela.")
        raise ValidationError(text % {"limit": MAX_CELLS})


def _place(reference: str) -> Place | None:
    if not (match := _REFERENCE.fullmatch(reference.upper())):
        return None
    return int(match[2]) - 1, sum((ord(letter) - 64) * 26**power for power, letter in enumerate(match[1][::-1])) - 1


def _lines(sheet: CalamineSheet, formulas: dict[Place, str]) -> list[Line]:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    lines = [Line(number, [_text(value) for value in row]) for number, row in enumerate(rows, 1)]
    merged = sheet.merged_cell_ranges or []
    spans = [*merged, *(link.range for link in sheet.hyperlinks)]
    _check_cells(sum(max(min(end[0], len(rows)) - start[0], 0) for start, end in spans))
    # A cell merged downwards is shown, and meant, on each of its rows.
    for (top, left), (bottom, _right) in merged:
        for line in lines[top + 1 : bottom + 1]:
            line.cells[left : left + 1] = lines[top].cells[left : left + 1]
    links = dict(formulas)
    for link in sheet.hyperlinks:
        (top, left), (bottom, _right) = link.range
        links |= {(row, left): link.target or "" for row in range(top, min(bottom + 1, len(rows)))}
    for (row, column), target in links.items():
        if target.lower().startswith("http") and row < len(lines) and any(lines[row].cells[column : column + 1]):
            lines[row].links[column] = target
    return [line for line in lines if any(line.cells)]


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, timedelta):  # a time formatted as [h]:mm
        return str(timedelta(seconds=round(value.total_seconds())))
    return str(value).strip()
