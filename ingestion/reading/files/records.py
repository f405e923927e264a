"""JSON and XML as one line per record, the same however the file is indented or its keys are ordered."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from operator import itemgetter

from ingestion.reading.files import limits
from ingestion.reading.files.choosing import applies_to, chosen_json, chosen_xml
from ingestion.reading.files.markup import Element, name_of, parse_xml
from ingestion.reading.files.paragraphs import plain, row
from ingestion.reading.files.plain import decoded
from ingestion.reading.model import Block, Content

# A record is a tuple of (key, value) pairs, since keys may repeat; a list is a list; any other value is its text.
Value = tuple[tuple[str, "Value"], ...] | list["Value"] | str | bool | None

_LEGAL_TEXT = re.compile(r"\s*(?:Art\.? ?\d|§ ?\d|Parágrafo único|[IVXL]+ ?[-–] |[a-z]\) )")
_SPACE = re.compile(r"\s*")
_LITERALS = {True: "true", False: "false", None: "null"}


def read_json(data: bytes, job: limits.Job) -> Content:
    text, charset = decoded(data, job)
    if applies_to("json", job):
        text = chosen_json(text, job)
    decoder = json.JSONDecoder(
        object_pairs_hook=lambda pairs: tuple(sorted(pairs, key=itemgetter(0))),
        parse_float=_number,
        parse_int=str,
        parse_constant=str,
        strict=False,
    )
    blocks: list[Block] = []
    position = 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = decoder.raw_decode(text, position)  # JSON Lines holds one value after another
        blocks += _blocks(value, ())
    return Content(blocks, charset=charset)


def _number(literal: str) -> str:
    """1.50, 1.5 and 15e-1 are one number."""
    number = Decimal(literal)
    if abs(number.adjusted()) > 100:
        return f"{number.normalize():e}"
    whole, _, fraction = f"{number:f}".partition(".")
    return f"{whole}.{fraction}".rstrip("0").rstrip(".")


def read_xml(data: bytes, job: limits.Job) -> Content:
    text, charset = decoded(data, job)
    root = parse_xml(text.lstrip().encode(), encoding="utf-8")
    blocks: list[Block] = []
    for found in chosen_xml(root, job) if applies_to("xml", job) else [root]:
        blocks += plain(found) if isinstance(found, str) else _blocks(_record(found), (name_of(found),))
    return Content(blocks, charset=charset)


def _record(element: Element) -> Value:
    fields: list[tuple[str, Value]] = sorted(
        (f"@{str(key).rpartition('}')[2]}", str(value)) for key, value in element.items()
    )
    text = element.text or ""
    if text.strip() and not fields and not len(element):
        return text
    if text.strip():
        fields.append(("", text))
    for child in element:
        fields.append((name_of(child), _record(child)) if name_of(child) else ("", child.text or ""))
        if child.tail and child.tail.strip():
            fields.append(("", child.tail))
    return tuple(fields) or ""


def _blocks(value: Value, path: tuple[str, ...]) -> Iterator[Block]:
    """Items are not numbered, so inserting one leaves the lines of the others as they were."""
    if len(path) > limits.MAX_NESTING:
        raise limits.too_deep()
    if isinstance(value, tuple) and value:
        yield from _record_blocks(value, path)
        return
    for item in value if isinstance(value, list) and value else [value]:
        if isinstance(item, tuple) and item:
            yield from _record_blocks(item, path)
        else:
            yield from _record_blocks(tuple(("", cell) for cell in (item if isinstance(item, list) else [item])), path)


def _is_simple(value: Value) -> bool:
    return not (value and isinstance(value, tuple | list))


def _record_blocks(fields: tuple[tuple[str, Value], ...], path: tuple[str, ...]) -> Iterator[Block]:
    cells: list[str] = []
    for key, value in fields:
        is_legal = isinstance(value, str) and _LEGAL_TEXT.match(value)
        if _is_simple(value) and not is_legal:
            text = value if isinstance(value, str) else "" if isinstance(value, tuple | list) else _LITERALS[value]
            cells.append(f"{key}: {text}" if key else text)
            continue
        yield from _line(path, cells)
        cells = []
        # A provision stands alone, where the structure parser can see its label.
        yield from plain(str(value)) if is_legal else _blocks(value, (*path, key))
    yield from _line(path, cells)


def _line(path: tuple[str, ...], cells: list[str]) -> list[Block]:
    place = "/".join(filter(None, path))
    return row([f"{place} › {cells[0]}", *cells[1:]] if place and cells else cells)
