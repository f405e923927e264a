"""What a PDF's first page and its title field say it is called."""

import re
from itertools import dropwhile, takewhile
from statistics import median

from ingestion.reading.files.pdf.margins import Page
from ingestion.reading.files.reflow import Line
from ingestion.reading.spacing import tidy
from ingestion.reading.title_words import LONGEST_NAME, is_title

_LARGER = 1.15  # times the size of the running text
_SAME_SIZE = 0.93
_SAMPLED_PAGES = 3
_SENTENCE = re.compile(r"[a-zà-ú]{3}[.!]$")
_WORD = re.compile(r"\w+")


def cover_title(pages: list[Page], field: str) -> str:
    """The title field is often left over from another document, so it counts only when the pages bear it out."""
    texts = [lines for page in pages[:_SAMPLED_PAGES] if (lines := [i for i in page.items if isinstance(i, Line)])]
    largest = _largest_type(texts) if texts else ""
    field = tidy(field)
    words = set(_WORD.findall(field.lower()))
    printed = {
        word for page in pages[:_SAMPLED_PAGES] for item in page.items for word in _WORD.findall(item.text.lower())
    }
    is_borne_out = " " in field and is_title(field) and words <= printed
    return field if is_borne_out and field.lower() not in largest.lower() else largest


def _largest_type(pages: list[list[Line]]) -> str:
    lines = sorted((line for line in pages[0] if is_title(line.text) or line.text.isdigit()), key=lambda line: line.top)
    size = max((line.height for line in lines if not line.text.isdigit()), default=0)
    if size < _LARGER * median(line.height for page in pages for line in page):
        return ""

    def is_large(line: Line) -> bool:
        return line.height > _SAME_SIZE * size

    title = tidy(" ".join(line.text for line in takewhile(is_large, dropwhile(lambda line: not is_large(line), lines))))
    return title if len(title) <= LONGEST_NAME and not _SENTENCE.search(title) else ""
