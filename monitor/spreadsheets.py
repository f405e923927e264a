"""CSV that opens rightly in a Brazilian spreadsheet, and whose text never runs as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

FORMULA_STARTS = tuple("=+-@＝＋－＠")
ROWS_PER_CHUNK = 500


def csv_response(filename: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> StreamingHttpResponse:
    """Streams the rows as UTF-8 with a byte order mark, separated by semicolons."""
    response = StreamingHttpResponse(_chunks(chain([header], rows)), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    return response


def _chunks(rows: Iterator[Iterable[object]]) -> Iterator[str]:
    yield "\ufeff"
    while batch := list(islice(rows, ROWS_PER_CHUNK)):
        text = io.StringIO()
        # All text is quoted, so that a program that splits on commas cannot find a formula inside a cell.
        csv.writer(text, delimiter=";", quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in batch)
        yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return _("Sim") if value else _("Não")
    if isinstance(value, int | float):
        return value
    if isinstance(value, datetime):
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}"
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r")) else text
