"""Tables and lists that follow an act's signature with no "ANEXO" above them."""

import re

from ingestion.reading.structure import prose
from ingestion.reading.structure.labelled_text import LabelledText
from ingestion.reading.structure.labels import ANNEX

UNTITLED_TABLE, UNTITLED_TEXT = "Tabela", "Texto após o fecho"

_NUMBERED = re.compile(
    r"(T(?:ABELA|abela)|Q(?:UADRO|uadro)) (?:[Nn][º°.]+ ?)?((?:\d{1,3}(?:\.\d{1,2})?|[IVXL]+|[A-Z])(?:-[A-Z])?)"
    r"(?=\.?$| ?[-–—:(|]|\.? [A-ZÀ-Ú])"
)
_TITLE = re.compile(
    r"(?:tabela|quadro|lista|relação|modelo|formulário|cronograma|calendário|plano|programa|demonstrativo|regulamento"
    r"|regimento|estatuto|tarifa|norma|manual|convenção|acordo|protocolo|justificat|justificação|exposição de motivos"
    r"|retificação|glossário)(?:s|iva)?\b|.*\banex[oa]s? (?:à|a|ao)\b",
    re.IGNORECASE,
)


def schedule_name(labelled_text: LabelledText, at: int, *, is_first: bool) -> str | None:
    """Return the name of the table or list that starts at this paragraph of an act's close, if one does.

    An untitled one gets a fixed name, since the line above it may be a signer's.
    """
    text = labelled_text.blocks[at].text
    if found := _NUMBERED.match(text):
        return f"{found[1].capitalize()} {found[2]}"
    if _TITLE.match(text) and (prose.is_capitals(text) or (is_first and prose.is_title(text, full_stop=True))):
        return prose.name_of(text)
    if not is_first or prose.is_closing(text):
        return None
    ahead = [block.text for block in labelled_text.blocks[at : at + 3]]
    if len(ahead) > 1 and all(prose.CELL_BOUNDARY in row for row in ahead[:2]):
        is_signatures = len(ahead) < 3 or prose.CELL_BOUNDARY not in ahead[2]
        return None if is_signatures and not re.search(r"\d", ahead[0] + ahead[1]) else UNTITLED_TABLE
    labels = labelled_text.labels[at : at + 2]
    return UNTITLED_TEXT if len(labels) > 1 and all(label and label.level != ANNEX for label in labels) else None
