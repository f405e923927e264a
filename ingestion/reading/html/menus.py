"""What the options of a <select> are: links, the editions of a publication, or the values of a form."""

import re
from collections.abc import Iterator, Sequence

from ingestion.reading.wording import ACT_NAME

_ADDRESS = re.compile(
    r"(?![\w+/]++=+$)(?:"  # a value in base64 may start with a slash
    r"https?://|\.{0,2}/\w|#[/!]|[\w./%-]*+\?[\w.%\[\]-]+="
    r"|[^*?:]*[^*?:]\.(?:s?html?|php|aspx?|jsp|jsf|cfm|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|txt|zip)(?:$|[?#;/]))",
    re.IGNORECASE,
)
# "edicoes/45" is spelt like "America/Sao_Paulo" and "01/2026". Only a script that opens it as it is tells them apart.
_OPENS_VALUE = re.compile(
    r"mm_jumpmenu|(?:location(?:\.href)? ?=|\b(?:open|assign|replace)\() ?this\.(?:value|options\[[^\]]{0,40}\]\.value)"
    r" ?(?:$|[;,)}])",
    re.IGNORECASE,
)
_EDITION = r"edi[çc](?:[ãa]o|[õo]es)|boletim|di[áa]rio|vers(?:[ãa]o|[õo]es)|revis[ãa]o|volume|edition|issue"
_NAMES_EDITION = re.compile(rf"\b(?:(?:{_EDITION}|ed\.|rev\.|DO[EMU]\b).{{0,30}}?|n[º°.] ?)\d", re.IGNORECASE)
_OFFERS_EDITIONS = re.compile(_EDITION, re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_SAMPLE = 20


def destinations(on_change: str, values: Sequence[str], labels: Sequence[str]) -> Iterator[tuple[str, str]]:
    opens_value = _OPENS_VALUE.search(on_change)
    for value, label in zip(map(str.strip, values), labels, strict=True):
        if value and (opens_value or (not value.isalnum() and _ADDRESS.match(value))):
            yield value, label


def lists_editions(names: str, labels: Sequence[str]) -> bool:
    """Bare dates and numbers are editions only when the field's own names say so: a date picker has them too."""
    numbered = list(filter(_DIGIT.search, labels[:_SAMPLE]))
    if not numbered or _OFFERS_EDITIONS.search(names):
        return bool(numbered)
    return sum(bool(_NAMES_EDITION.search(label) or ACT_NAME.match(label)) for label in numbered) * 2 > len(numbered)
