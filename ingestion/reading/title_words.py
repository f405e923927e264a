"""Tells words that may be a title from those that cannot."""

import re

LONGEST_NAME = 160  # of a line that is taken for a title as it stands

_NO_TITLE = re.compile(
    r"este (?:texto|conteúdo) não substitui|\W*(?:sum[áa]rio|[íi]ndice|notas)\W*$|\[|p[áa]gina \d|https?:|www\.", re.I
)
_JUNK = re.compile(
    r"^(?:microsoft |untitled|sem t[íi]tulo|(?:documento?|apresentação|pasta|slide|planilha) ?\d*$|scan|print$)"
    r"|\.(?:docx?|pdf|rtf|odt|xlsx?|pptx?|indd|cdr|qxd|tmp|txt|dvi|html?)\b|[\\_]|powerpoint",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{3}")


def is_title(text: str) -> bool:
    """False for what programs put in a file's title field, and for notices that head a page."""
    return bool(_WORD.search(text)) and not _JUNK.search(text) and not _NO_TITLE.match(text)
