"""Finding the list of sources in a file: its header, and the cells of each row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.reading.decoding import decode
from ingestion.reading.files.delimited import find_delimiter
from ingestion.reading.files.sniffing import sniff, wide_encoding
from monitor.importing.entries import UNTAGGED, Entry, Omission, Table
from monitor.importing.sheets.columns import column_named, fold, heading_of, is_blank
from monitor.importing.sheets.grid import MAX_LINES, Grid, Line, check_size, is_address, too_many_rows
from monitor.importing.sheets.workbooks import read_sheets
from monitor.net.urls import InvalidUrlError, normalise_url

DELIMITERS = ";\t,|"
HEADER_WITHIN = 50  # lines that are not blank

_MORE_THAN_AN_ADDRESS = re.compile(r"\s|;(?![\w.-]+=)")
# An address, a space and tags. What follows a space in an address would have a slash, an equals sign or an extension.
_TAGGED = re.compile(r"\A(\S*[^\s,;|])[ \xa0]+(?!.*(?:[/=;\t]|\.\w{2,4}$))(\w.*|\[.*\])\Z")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_QUOTED = re.compile(r'"(.*)"')


def read_table(data: bytes, limit: int) -> Table:
    """Raises ValidationError when the file as a whole cannot be used."""
    check_size(len(data))
    table, grids = Table(), _grids(data, limit)
    for grid in grids:
        if grid.hidden:
            table.notes.append(_("A aba “%(name)s” está oculta e foi ignorada.") % {"name": grid.name})
        elif any(line.addresses() for line in grid.lines) or "url" in _header(grid.lines)[1].values():
            grid.name = grid.name if len(grids) > 1 else ""
            _read_grid(grid, table)
        elif grid.lines and grid.name:
            table.notes.append(_("A aba “%(name)s” não tem endereços e foi ignorada.") % {"name": grid.name})
    if not table.entries:
        raise ValidationError(_("O arquivo não tem nenhuma fonte. Use um endereço por linha, ou uma coluna URL."))
    if len(table.entries) > limit:
        raise too_many_rows(limit)
    return table


def place_of(sheet: str, line: int) -> str:
    return (_("Aba %(sheet)s, linha %(line)d") if sheet else _("Linha %(line)d")) % {"sheet": sheet, "line": line}


def text_of(data: bytes) -> str:
    return decode(data, wide_encoding(data))[0].replace("\ufeff", "").removesuffix("\x1a")


def _grids(data: bytes, limit: int) -> list[Grid]:
    if not data.strip():
        return []
    kind = sniff(data)
    if kind == "xlsx":
        return read_sheets(data)
    # A list may quote markup, as in a pattern to ignore, and still be no web page.
    if kind not in ("csv", "txt", "html") or (kind == "html" and data.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<")):
        raise ValidationError(_("Formato não aceito. Salve a lista como XLSX sem senha, CSV ou texto."))
    text = text_of(data)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise too_many_rows(limit)
    lines = list(islice(_split(text, _delimiter(text)), limit + HEADER_WITHIN + 1))
    if len(lines) > limit + HEADER_WITHIN:
        raise too_many_rows(limit)
    untagged = (_TAGGED.sub(r"\1", line.cells[0]) for line in lines[:HEADER_WITHIN])
    if not _header(lines)[1] and find_delimiter("\n".join(untagged)[:8192]):
        raise _no_header()
    return [Grid(lines)]


def _delimiter(text: str) -> str:
    """The one that makes the best header. None for one column: commas and semicolons are then part of addresses."""
    scores = {}
    for delimiter in ("", *DELIMITERS):
        lines: list[Line] = []
        with suppress(ValidationError):  # the quotes may only make sense with another delimiter
            lines.extend(islice(_split(text, delimiter), HEADER_WITHIN))
        index, columns = _header(lines)
        if columns:
            scores[delimiter] = "url" in columns.values(), len(columns), len(lines[index].cells)
    return max(scores, key=scores.__getitem__, default="")


def _split(text: str, delimiter: str) -> Iterator[Line]:
    if not delimiter:
        for number, line in enumerate(io.StringIO(text, newline=""), 1):
            if cell := line.strip().strip(DELIMITERS).strip():
                yield Line(number, [quoted[1].strip() if (quoted := _QUOTED.fullmatch(cell)) else cell])
        return
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Line(number, cells)
            number += 1  # as a spreadsheet counts: a cell may hold line breaks
    except csv.Error:
        text = _("A linha %(line)d tem aspas sem par ou fora do lugar, ou uma célula longa demais.")
        raise ValidationError(text % {"line": number}) from None


def _header(lines: list[Line]) -> tuple[int, dict[int, str]]:
    """Which line names the most columns, and their positions; no columns if none does."""
    headers = [
        (index, {at: column for at, text in enumerate(line.cells) if text and (column := column_named(text))})
        for index, line in enumerate(lines[:HEADER_WITHIN])
        if not line.addresses()
    ]
    return max(headers, key=lambda header: ("url" in header[1].values(), len(header[1])), default=(0, {}))


def _read_grid(grid: Grid, table: Table) -> None:
    index, columns = _header(grid.lines)
    if not columns:
        _read_list(grid, table)
        return
    header, body = grid.lines[index], [line for line in grid.lines[index + 1 :] if not _is_comment(line)]
    if "url" not in columns.values():
        at = _address_column(body)
        if columns.get(at) != "name":  # a name that is a hyperlink also gives the address
            columns[at] = "url"
    else:
        at = next(at for at, column in columns.items() if column == "url")
    if twice := [column for column, count in Counter(columns.values()).items() if count > 1]:
        text = _("Há mais de uma coluna para “%(name)s”. Apague ou renomeie uma delas.")
        raise ValidationError(text % {"name": heading_of(twice[0])})
    if unknown := [text[:60] for position, text in enumerate(header.cells) if text and position not in columns]:
        table.notes.append(_("Colunas ignoradas: %(names)s.") % {"names": ", ".join(unknown[:20])})
    table.notes += [_skipped(grid, line) for line in grid.lines[:index] if line.addresses()]
    for line in body:
        if _is_total(line):
            table.notes.append(_skipped(grid, line))
        elif line.cells != header.cells and not all(map(is_blank, line.cells)):  # joined files repeat the header
            table.entries.append(_entry(grid, line, columns, at, len(header.cells)))


def _read_list(grid: Grid, table: Table) -> None:
    """With no header, only addresses can be told apart: any other column would be a guess."""
    first = next(index for index, line in enumerate(grid.lines) if line.addresses())
    table.notes += [_skipped(grid, line) for line in grid.lines[:first][:HEADER_WITHIN] if not _is_comment(line)]
    for line in grid.lines[first:]:
        filled = [at for at, text in enumerate(line.cells) if text]
        if len(filled) > 1 and not _is_comment(line):
            raise _no_header()
        if not _is_comment(line):
            table.entries.append(entry := _entry(grid, line, {}, filled[0], len(line.cells)))
            if tagged := _TAGGED.match(entry.cells.get("url", "")):
                entry.cells["url"] = tagged[1]
                _take_listed_tags(entry, tagged[2])
            if not entry.fault and _MORE_THAN_AN_ADDRESS.search(entry.cells.get("url", "")):
                entry.fault = _("A linha deve ter só o endereço, com %20 em cada espaço dele, e as etiquetas.")
    if any(entry.values for entry in table.entries):  # such a list is another monitor's, and so is of single pages
        table.context = UNTAGGED
        for entry in table.entries:
            entry.values["max_depth"] = 0


def _take_listed_tags(entry: Entry, text: str) -> None:
    tags = [tag for each in text.split(",") if (tag := each.strip(" []'\"\xa0"))]
    entry.values["max_depth"] = 0
    entry.take_tags([tag for tag in tags if not _UUID.fullmatch(tag)])
    if any(map(_UUID.fullmatch, tags)):
        entry.left_out.append(Omission("tags", _("A lista traz só os códigos delas. O ZIP do backup traz os nomes.")))


def _address_column(lines: list[Line]) -> int:
    positions = {at for line in lines for at in line.addresses()}
    if len(positions) != 1:
        raise ValidationError(_("Não dá para saber qual coluna tem os endereços. Dê a ela o título URL."))
    return positions.pop()


def _entry(grid: Grid, line: Line, columns: dict[int, str], url_at: int, width: int) -> Entry:
    texts = {at: text for at, text in enumerate(line.cells) if not is_blank(text)}
    entry = Entry(grid.name, line.number, {column: texts[at] for at, column in columns.items() if at in texts})
    shown, target = texts.get(url_at, ""), line.links.get(url_at, "")
    if target or shown:
        entry.cells["url"] = target or shown
    if target and "://" in shown and is_address(shown) and not _same_address(shown, target):
        text = _("A célula mostra %(shown)s, mas o link dela leva a outro endereço. Corrija um dos dois.")
        entry.fault = text % {"shown": shown[:200]}
    if any(line.cells[width:]):
        entry.fault = _("A linha tem mais células que o cabeçalho. Ponha entre aspas o texto que contém o separador.")
    return entry


def _same_address(one: str, other: str) -> bool:
    try:
        return normalise_url(one) == normalise_url(other)
    except InvalidUrlError:
        return False


def _is_comment(line: Line) -> bool:
    return line.cells[0].startswith(("#", "```")) and not any(line.cells[1:])


def _is_total(line: Line) -> bool:
    return fold(next(filter(None, line.cells))[:20]).partition(" ")[0] == "total" and not line.addresses()


def _skipped(grid: Grid, line: Line) -> str:
    about = {"place": place_of(grid.name, line.number), "text": " ".join(filter(None, line.cells))[:80]}
    return _("%(place)s: ignorada, por estar fora da lista (“%(text)s”).") % about


def _no_header() -> ValidationError:
    text = _("Falta o cabeçalho. Dê títulos às colunas (URL, Nome, Contexto…), ou só URL se cada linha é um endereço.")
    return ValidationError(text)
