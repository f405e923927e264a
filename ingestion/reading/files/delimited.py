"""Recognise comma-separated values, with any delimiter, among plain text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

SAMPLE_CHARACTERS = 8192
_SAMPLE_ROWS = 60
_HINT = re.compile(r"(?:\ufeff|ï»¿)?sep=([,;\t|])\r?\n")


def find_delimiter(head: str) -> str:
    """The character that cuts most of these lines into the same number of cells; empty for prose."""
    if hint := _HINT.match(head):
        return hint[1]
    # On a tie the comma loses: in Brazil it is also the decimal mark.
    scores = {delimiter: _regularity(head, delimiter) for delimiter in ";\t|," if delimiter in head}
    best = max(scores, key=scores.__getitem__, default="")
    return best if best and scores[best] > 0.5 else ""


def without_hint(text: str) -> str:
    """Drop the "sep=;" line that spreadsheets write for one another."""
    return text[hint.end() :] if (hint := _HINT.match(text)) else text


def _regularity(head: str, delimiter: str) -> float:
    reader = csv.reader(io.StringIO(head.replace("\0", ""), newline=""), delimiter=delimiter)
    rows = [row for row in islice(reader, _SAMPLE_ROWS) if "".join(row).strip()]
    if len(rows) < 2:
        return 0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or count < 2:
        return 0
    # In prose a comma or semicolon is followed by a space or ends the line, and a tab only indents.
    tight = sum(bool(row[0]) and any(cell[:1].strip() for cell in row[1:]) for row in rows if len(row) == width)
    is_padded_table = count == len(rows) > 2 and width > 2 and not any(row[-1].endswith(".") for row in rows)
    return count / len(rows) if tight * 2 >= count or is_padded_table else 0
