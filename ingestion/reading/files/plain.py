import csv
import io
import re
from itertools import pairwise

from ingestion.reading.decoding import decode
from ingestion.reading.files import limits, paragraphs
from ingestion.reading.files.delimited import SAMPLE_CHARACTERS, find_delimiter, without_hint
from ingestion.reading.files.openings import is_unfinished
from ingestion.reading.files.reflow import Line, Reflow
from ingestion.reading.files.sniffing import wide_encoding
from ingestion.reading.model import Block, Content

_WIDEST_WRAP = 132
_USUAL_WRAP = 60
_COLUMNS = re.compile(r"\S(?:\t| {4})\s*+\S")
_LINE_END = re.compile(r"\r*\n|[\r\f]")


def decoded(data: bytes, job: limits.Job) -> tuple[str, str]:
    text, charset = decode(data, job.charset or wide_encoding(data).removesuffix("utf-16").removesuffix("utf-32"))
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    limits.enforce(text.count("\n"), 2 * limits.MAX_BLOCKS, "linhas")
    return text, charset


def read_csv(data: bytes, job: limits.Job) -> Content:
    text, charset = decoded(data, job)
    csv.field_size_limit(limits.MAX_TEXT_CHARACTERS)
    delimiter = find_delimiter(text[:SAMPLE_CHARACTERS]) or ","
    rows = csv.reader(io.StringIO(without_hint(text), newline=""), delimiter=delimiter, skipinitialspace=True)
    return Content([block for cells in rows for block in paragraphs.row(cells)], charset=charset)


def read_txt(data: bytes, job: limits.Job) -> Content:
    text, charset = decoded(data, job)
    return Content(_text_blocks(_LINE_END.split(text)), charset=charset)


def _text_blocks(texts: list[str]) -> list[Block]:
    """Text wrapped by hand is a page in a fixed-width font: each character one unit wide and two high."""
    lines = [
        Line(words, len(text) - len(text.lstrip()), 2 * number, len(text.rstrip()), 2 * number + 2)
        for number, text in enumerate(texts)
        if (words := " ".join(text.split()))
    ]
    widths = sorted(line.right for line in lines)
    is_wrapped = any(line.text[0].islower() and is_unfinished(above.text) for above, line in pairwise(lines))
    margin = max(widths[len(widths) * 9 // 10] if widths else 0, 0 if is_wrapped else _USUAL_WRAP)
    if margin > _WIDEST_WRAP:
        margin = float("inf")  # each line is a whole paragraph
    for line in lines:
        line.margin = margin
        line.stands_alone = bool(_COLUMNS.search(texts[int(line.top) // 2]))
    return Reflow([line.text for line in lines], leading=2).blocks(lines)
