"""CSV that opens rightly in a Brazilian spreadsheet, and whose text never runs as a formula."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from monitor.common.batching import batches

FORMULA_STARTS = tuple("=+-@＝＋－＠")
ROWS_PER_CHUNK = 500


def csv_response(filename: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> StreamingHttpResponse:
    """Streams the rows as UTF-8 with a byte order mark, separated by semicolons."""
    response = StreamingHttpResponse(_chunks(chain([header], rows)), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    return response


def csv_text(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    """The same, as one text."""
    return "".join(_chunks(chain([header], rows)))


def _chunks(rows: Iterator[Iterable[object]]) -> Iterator[str]:
    zone, words = timezone.get_current_timezone(), {True: _("Sim"), False: _("Não")}
    yield "\ufeff"
    for batch in batches(rows, ROWS_PER_CHUNK):
        text = io.StringIO()
        # All text is quoted, so that a program that splits on commas cannot find a formula inside a cell.
        csv.writer(text, delimiter=";", quoting=csv.QUOTE_NONNUMERIC).writerows(
            # Text that starts with a letter or a digit is no formula. Skipping the call for it speeds up large exports.
            [value if type(value) is str and value[:1].isalnum() else _cell(value, zone, words) for value in row]
            for row in batch
        )
        yield text.getvalue()


def _cell(value: object, zone: tzinfo, words: dict[bool, str]) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r")) else value
    if isinstance(value, bool):
        return words[value]
    if isinstance(value, int | float):
        return value
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(" ", "seconds")[:19]
    return _cell("" if value is None else str(value), zone, words)
