"""The content of a page, as paragraphs, headings and table rows, in force or struck."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, pairwise, repeat

from ingestion.reading.html.marks import BREAK, CELL, HEADING, STRUCK
from ingestion.reading.html.page import Page, Region
from ingestion.reading.html.stamps import erase_stamps
from ingestion.reading.model import Block, rows_as
from ingestion.reading.spacing import joined, single_spaced
from ingestion.reading.wording import is_ordinal_sign

LONGEST_HEADING = 300  # beyond it, the tag was left open or is used for its looks
MOST_LINES_IN_CELL = 8

_WORD = re.compile(r"\w")
_BLANK = " " + BREAK


def blocks_of(page: Page) -> tuple[list[Block], Callable[[int], int]]:
    """The blocks, and a function that tells how many of them come before a piece."""
    pieces = page.shown.copy()
    for start, end, _ in page.aside:
        pieces[start:end] = page.pieces[start:end]
    rows = [region for region in page.regions if region.tag == "tr"]
    for row, following in pairwise([*rows, Region(page.root.end)]):
        if _is_data_row(page, row):
            _join_cells(row, min(row.end, following.start), pieces)
    text = joined(_with_headings(page, pieces))
    spaced = list(map(str.strip, text.split(BREAK)))
    lines = list(filter(None, spaced))
    headings = islice((at for at, line in enumerate(lines) if line[0] == HEADING), text.count(HEADING))
    levels = {at: int(lines[at][1]) for at in headings}
    for at in levels:
        lines[at] = lines[at][2:].strip()
    erase_stamps(lines)
    blocks: list[Block] = []
    done = 0
    marked = (
        (at for at, line in enumerate(lines) if STRUCK in line or CELL in line)
        if STRUCK in text or CELL in text
        else ()
    )
    counts: list[int] = list(map(bool, lines))
    for at in sorted({*marked, *levels}):
        blocks += _plain(lines[done:at])
        before = len(blocks)
        blocks += _marked(lines[at], levels.get(at, 0))
        counts[at], done = len(blocks) - before, at + 1
    blocks += _plain(lines[done:])

    totals: list[list[int]] = []  # only a page with lists asks for them

    def block_at(piece: int) -> int:
        if not totals:
            steps = (map(str.count, pieces, repeat(BREAK)), map(bool, spaced), counts)
            totals.extend(list(accumulate(each, initial=0)) for each in steps)
        breaks, lines_before, blocks_before = totals
        return blocks_before[lines_before[breaks[piece]]]

    return blocks, block_at


def _plain(lines: list[str]) -> Iterator[Block]:
    return rows_as(Block, zip(filter(None, lines), repeat(True), repeat(0)))


def _marked(line: str, level: int) -> Iterator[Block]:
    """The struck wording of a line, then what is in force."""
    struck, live = [], []
    for cell in line.split(CELL):
        runs = _with_live_ordinals(cell.split(STRUCK))
        struck.append("".join(_struck_runs(runs)).strip())
        live.append("".join(runs[::2]).strip())
    has_struck = any(map(_WORD.search, struck))
    if has_struck:
        yield Block(_row(struck), in_force=False, heading=level)
    if any(map(_WORD.search, live)) or (any(live) and not has_struck):
        yield Block(_row(live), heading=level)


def _row(cells: list[str]) -> str:
    while not cells[-1]:
        cells.pop()
    return single_spaced(" | ".join(cells)).strip()


def _struck_runs(runs: list[str]) -> Iterator[str]:
    """Runs alternate between live and struck. Punctuation left unstruck inside struck wording goes with it."""
    for at in range(1, len(runs), 2):
        gap = runs[at - 1] if at > 1 else ""
        yield (" " if _WORD.search(gap) else gap) + runs[at]


def _with_live_ordinals(runs: list[str]) -> list[str]:
    """An ordinal sign is in force if the words around it are, whether or not it is struck itself."""
    if len(runs) == 1:
        return runs
    merged = runs[:1]
    for struck, live in zip(runs[1::2], runs[2::2], strict=True):
        if len(merged) > 1 and (not merged[-1] or is_ordinal_sign(merged[-2], merged[-1])):
            gap = merged.pop()
            merged[-1:] = [merged[-1] + gap + struck, live]
        else:
            merged += [struck, live]
    runs = merged[:1]
    for struck, live in zip(merged[1::2], merged[2::2], strict=True):
        if not struck.strip() or is_ordinal_sign(runs[-1], struck):
            runs[-1] += struck + live
        else:
            runs += [struck, live]
    return runs


def mark_struck(page: Page) -> None:
    if not page.strikes:
        return
    pieces = page.shown
    steps = [0] * (len(pieces) + 1)
    reached = 0
    for start, end in sorted(page.strikes, key=lambda strike: strike[0]):
        if end is None:  # a tag left open strikes one paragraph, so that it cannot hide the rest of a law
            end = reached = max(reached, start)
            while end < len(pieces) and BREAK not in pieces[end].lstrip(_BLANK if end == start else ""):
                end = reached = end + 1
            if end < len(pieces) and STRUCK not in pieces[end]:
                pieces[end] = _struck_opening(pieces[end], skip_blank=end == start)
        steps[start] += 1
        steps[end] -= 1
    for at, depth in enumerate(accumulate(steps[:-1])):
        if depth and pieces[at]:
            lines = pieces[at].replace(STRUCK, "").split(BREAK)
            pieces[at] = BREAK.join([f"{STRUCK}{line}{STRUCK}" if line.strip() else line for line in lines])


def _struck_opening(piece: str, *, skip_blank: bool) -> str:
    text = piece.lstrip(_BLANK) if skip_blank else piece
    line, _, rest = text.partition(BREAK)
    return f"{piece[: len(piece) - len(text)]}{STRUCK}{line}{STRUCK}{BREAK}{rest}"


def _is_data_row(page: Page, row: Region) -> bool:
    """A row of values, as opposed to a table used to place things on the screen."""
    table = row.parent
    cells = [cell for cell in row.children if cell.tag in ("td", "th")]
    characters = page.size(row).characters
    if len(cells) < 2 or not table or table.role == "presentation" or not characters:
        return False
    is_lone = len(table.children) == 1
    texts = [page.short_text(cell, 100 if is_lone else 3000) for cell in cells]
    if is_lone and sum(map(bool, texts)) < 2:
        return False
    for cell, text in zip(cells, texts, strict=True):
        size = page.size(cell)
        is_alone = size.characters == characters
        most_lines = 1 if is_lone or size.provisions else MOST_LINES_IN_CELL
        if (size.characters and not text) or text.count("\n") >= most_lines or (cell.children and _holds_blocks(cell)):
            return False
        if is_alone and (size.provisions or size.characters > 100):
            return False
    return True


def _holds_blocks(cell: Region) -> bool:
    return any(child.tag == "table" or 0 < child.heading_level <= 2 or _holds_table(child) for child in cell.children)


def _holds_table(region: Region) -> bool:
    return any(each.tag in ("table", "tr") for child in region.children for each in child.walk())


def _join_cells(row: Region, end: int, pieces: list[str]) -> None:
    """A row left open holds the rows after it, so it ends where the next one starts."""
    for cell in [cell for cell in row.children if cell.tag in ("td", "th") and cell.start < end][1:]:
        pieces[cell.start] = CELL + pieces[cell.start]
    line = single_spaced("".join(pieces[row.start : end]).replace(BREAK, " "))
    pieces[row.start : end] = [line] + [""] * (end - row.start - 1)
    pieces[end - 1] += BREAK


def _with_headings(page: Page, pieces: list[str]) -> list[str]:
    done = 0
    for region in page.regions:
        level = region.heading_level
        is_own_line = level and region.start >= done and pieces[region.start - 1].endswith(BREAK)
        if is_own_line and 0 < page.size(region).characters <= LONGEST_HEADING:
            lines = joined(pieces[region.start : region.end]).split(BREAK)
            pieces[region.start : region.end] = [""] * (region.end - region.start)
            pieces[region.start] = BREAK.join([f"{HEADING}{level}{line}" for line in lines if line.strip()])
            done = region.end
    return pieces
