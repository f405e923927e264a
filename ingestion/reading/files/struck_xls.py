"""Which cells of an Excel 97 to 2003 workbook are struck through, wholly or in part."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd

from ingestion.reading.files.struck_cells import Strike


def strikes_in_xls(data: bytes) -> dict[str, list[Strike]]:
    try:
        book = xlrd.open_workbook(  # type: ignore[no-untyped-call]
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
        fonts = {number for number, font in enumerate(book.font_list) if font.struck_out}
        return {sheet.name: list(_strikes(book, sheet, fonts)) for sheet in book} if fonts else {}
    except MemoryError:
        raise
    except Exception:  # the values are read by a more tolerant library, and the file's bytes are compared too
        return {}


def _strikes(book: Any, sheet: Any, fonts: set[int]) -> Iterator[Strike]:
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            font = book.xf_list[cell.xf_index].font_index
            starts = [(0, font), *sheet.rich_text_runlist_map.get((row, column), ())]
            if any(own in fonts for _, own in starts):
                spans = pairwise([*starts, (None, font)]) if starts[1:] else ()
                runs = [(cell.value[start:end], own in fonts) for (start, own), (end, _) in spans]
                yield Strike(range(row, row + 1), range(column, column + 1), runs)
