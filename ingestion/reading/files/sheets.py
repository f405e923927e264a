"""Spreadsheets: the values of their cells, whatever the formatting."""

import io
from datetime import datetime, time

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError

from ingestion.reading.files import limits
from ingestion.reading.files.archives import Archive
from ingestion.reading.files.paragraphs import plain, row
from ingestion.reading.files.sniffing import OLE
from ingestion.reading.model import Block, Content


def read_workbook(data: bytes, job: limits.Job) -> Content:
    if not data.startswith(OLE):
        Archive(data, job)  # refuses bombs before the native reader expands them
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise limits.encrypted() from error
    blocks: list[Block] = []
    for name in workbook.sheet_names:
        job.progress()
        blocks += plain(name, heading=1)
        for cells in _sheet(workbook, name).to_python():
            blocks += row(map(_written, cells))
    return Content(blocks)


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
