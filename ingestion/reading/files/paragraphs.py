"""From runs of text, some of them struck, to blocks."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from ingestion.reading.files.openings import opens_provision
from ingestion.reading.model import Block
from ingestion.reading.spacing import tidy
from ingestion.reading.wording import is_ordinal_sign

Run = tuple[str, bool]  # text, and whether it is struck

NOTES = Block("Notas", heading=1)
_TEXT, _IS_STRUCK = itemgetter(0), itemgetter(1)
_WORD = re.compile(r"\w")


def paragraph(runs: Iterable[Run], heading: int = 0) -> list[Block]:
    """A paragraph's struck wording, if any, then what is left in force."""
    live = struck = ""
    previous = ""
    for is_struck, group in groupby(filter(_TEXT, runs), _IS_STRUCK):
        text = "".join(map(_TEXT, group))
        if is_struck and not _is_ornament(text.strip(), previous):
            struck += f" {text}"
        else:
            live += text
        previous = text
    if not struck:
        return plain(live, heading)
    if not _WORD.search(live):
        return plain(struck + live, heading, in_force=False)
    return plain(struck, heading, in_force=False) + plain(live, heading)


def typed_paragraph(label: str, runs: list[Run], heading: int = 0) -> list[Block]:
    """A word processor's paragraph under its automatic label. A manual line break before a provision splits it."""
    if label:
        words = [is_struck for text, is_struck in runs if _WORD.search(text)]
        runs = [(f"{label} ", bool(words) and all(words)), *runs]
    return [block for piece in _cut_at_provisions(runs) for block in paragraph(piece, heading)]


def _cut_at_provisions(runs: list[Run]) -> list[list[Run]]:
    if not any("\n" in text for text, _ in runs):
        return [runs]
    lines: list[list[Run]] = [[]]
    for text, is_struck in runs:
        first, *others = text.split("\n")
        lines[-1].append((first, is_struck))
        lines += [[(" " + other, is_struck)] for other in others]
    pieces, before = lines[:1], _words(lines[0])
    for line in lines[1:]:
        if opens_provision(before, text := _words(line)):
            pieces.append([])
        pieces[-1] += line
        before = text or before
    return pieces


def _words(runs: list[Run]) -> str:
    return " ".join("".join(run[0] for run in runs).split())


def _is_ornament(text: str, before: str) -> bool:
    """Whether the struck text is only a sign, as when a typist's strike runs over the next "§"."""
    return text in ("", "§") or is_ordinal_sign(before, text)


def plain(text: str, heading: int = 0, *, in_force: bool = True) -> list[Block]:
    text = tidy(text)
    return [Block(text, in_force, min(heading, 6))] if text else []


def row(cells: Iterable[str], *, in_force: bool = True) -> list[Block]:
    """A table row. Empty cells hold their place, since moving a value to another column is a change."""
    values = [cell.strip() for cell in cells]
    while values and not values[-1]:
        values.pop()
    return plain(" | ".join(values), in_force=in_force)


def row_of_blocks(cells: list[list[Block]]) -> list[Block]:
    """A row whose cells hold paragraphs. With text in a single cell the table is only a frame around it."""
    filled = [cell for cell in cells if cell]
    if len(filled) == 1 and (len(cells) == 1 or len(filled[0]) > 1):
        return filled[0]
    return marked_row(cells)


def marked_row(cells: list[list[Block]]) -> list[Block]:
    """What is struck in a row, if anything, then what is left in force."""
    return [
        block
        for in_force in (False, True)
        for block in row(
            (" ".join(block.text for block in cell if block.in_force == in_force) for cell in cells), in_force=in_force
        )
    ]


def with_notes(body: list[Block], notes: list[Block]) -> list[Block]:
    """Notes go last, under a heading of their own, so that where the pages happen to break is no change."""
    return [*body, NOTES, *notes] if notes else body
