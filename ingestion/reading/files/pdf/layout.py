"""Run the pages of a document together into its paragraphs and rows."""

from collections import Counter
from itertools import groupby, pairwise

from ingestion.reading.files.paragraphs import plain, row_of_blocks, with_notes
from ingestion.reading.files.pdf.margins import Page, strip_leaders, take_footnotes
from ingestion.reading.files.pdf.tables import Item, Row, continue_table
from ingestion.reading.files.pdf.unruled import gather_rows
from ingestion.reading.files.reflow import Line, Reflow
from ingestion.reading.model import Block

_LONG_LINE = 30
_UNSEEN_MARGIN = 100


def blocks_of(pages: list[Page]) -> list[Block]:
    strip_leaders(pages)
    gather_rows(pages)
    for page in pages:
        page.items = _reading_order(page.items)
    lines = [item for page in pages for item in page.items if isinstance(item, Line)]
    height = _commonest([line.height for line in lines if len(line.text) > _LONG_LINE])
    notes = [take_footnotes(page, height) for page in pages]
    _set_margins([[item for item in page.items if isinstance(item, Line)] for page in pages] + notes)
    items = _run_together(pages)
    reflow = Reflow([text for item in items for text in _texts(item)], _leading(lines))
    body: list[Block] = []
    for is_row, group in groupby(items, lambda item: isinstance(item, Row)):
        stretch = list(group)
        if not is_row:
            body += reflow.blocks([item for item in stretch if isinstance(item, Line)])
        for row in (item for item in stretch if isinstance(item, Row)):
            body += row_of_blocks([reflow.joined(cell) for cell in row.columns()])
    extras = reflow.blocks([line for page_notes in notes for line in page_notes])
    extras += [
        block for page in pages for block in plain(" ".join(line.text for line in page.askew)) + page.unread_scan
    ]
    return with_notes(body, extras)


def _reading_order(items: list[Item]) -> list[Item]:
    """Top to bottom, wherever a floating box was drawn. Text set side by side is left in the order it was drawn."""
    ordered = sorted(items, key=lambda item: item.top)
    has_columns = any(
        isinstance(above, Line) and isinstance(line, Line) and (line.left > above.right or line.right < above.left)
        for above, line in pairwise(ordered)
        if line.top < above.bottom
    )
    return items if has_columns else ordered


def _texts(item: Item) -> list[str]:
    return [item.text] if isinstance(item, Line) else [line.text for cell in item.cells.values() for line in cell]


def _commonest(values: list[float]) -> float:
    return Counter(round(value * 2) / 2 for value in values).most_common(1)[0][0] if values else 0


def _leading(lines: list[Line]) -> float:
    """The usual step from a line to the next of the same paragraph."""
    steps = [line.bottom - above.bottom for above, line in pairwise(lines) if line.text[0].islower()]
    return _commonest([step for step in steps if step > 0])


def _run_together(pages: list[Page]) -> list[Item]:
    items: list[Item] = []
    table: list[Row] = []  # the latest
    for page in pages:
        continue_table(items, page.items, table)
        for item in page.items:
            if isinstance(item, Row):
                if not (items and isinstance(items[-1], Row)):
                    table = []
                table.append(item)
            items.append(item)
    return items


def _set_margins(pages: list[list[Line]]) -> None:
    """Tell each line which column it is in, and where that column ends."""
    columns = [_columns(lines) for lines in pages if lines]
    usual = _margin([line for page in columns if len(page) == 1 for line in page[0]])
    if not any(line.text[0].islower() for lines in pages for line in lines):
        usual += _UNSEEN_MARGIN  # nothing wraps, so even the longest lines may have stopped short
    number = 0
    for page in columns:
        for column in page:
            number += 1
            # A page of short lines shows no margin of its own.
            margin = max(_margin(column), usual if len(page) == 1 else 0)
            for line in column:
                line.column, line.margin = number, margin


def _columns(lines: list[Line]) -> list[list[Line]]:
    columns = [lines[:1]]
    for above, line in pairwise(lines):
        if line.bottom < above.top and line.left > above.right - above.height:
            columns.append([])
        columns[-1].append(line)
    return columns


def _margin(lines: list[Line]) -> float:
    rights = sorted(line.right for line in lines)
    return rights[len(rights) * 85 // 100] if rights else 0
