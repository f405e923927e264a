"""Tell the articles of an act from those of other laws that it quotes in order to amend them."""

import re

from ingestion.reading.structure import prose
from ingestion.reading.structure.labelled_text import LabelledText
from ingestion.reading.structure.labels import ANNEX, Label, label_of, without_label

# Vetoed and revoked articles are sometimes left out, so an act's own numbering may skip a few.
LONGEST_SKIP = 10
_ELISION = re.compile(r"…|[(\[] ?(?:\.\.\.|…)")


def opens_quotation(text: str) -> bool:
    """Tell whether a paragraph starts with a quotation mark that its first words do not close."""
    if not text or text[0] not in prose.OPENING_QUOTES:
        return False
    quoted = text[1:].lstrip()
    return bool(label_of(quoted)) or prose.closes_quotation(text) or not any(mark in quoted for mark in "”\"»’'")


def is_announced(labelled_text: LabelledText, at: int, label: Label) -> bool:
    """Tell whether an article with no quotation mark is presented as another law's: after a colon, or elided."""
    before, block = labelled_text.blocks[at - 1 : at + 1]
    if prose.introduces_wording(before.text) or _ELISION.match(without_label(block.text[:40].replace("....", "…"))):
        return True
    return before.text.endswith(":") and before.in_force and label.number > 1


def is_quoted(labelled_text: LabelledText, at: int, label: Label, host: Label, *, is_open: bool) -> bool:
    """Decide whether an article with no quotation mark, met inside the amending article `host`, is quoted.

    Marks get lost and publishers quote several articles under one pair, so the numbering has the last word.
    """
    end = len(labelled_text.blocks)
    resumes = labelled_text.next_article(at, host.number + 1)
    if resumes < end and labelled_text.next_where(at, _ends_act) < resumes:
        resumes = end
    closes = labelled_text.next_where(at - 1, prose.closes_quotation)
    is_enclosed = is_open and closes < labelled_text.next_where(at, opens_quotation)
    if label.number == host.number + 1:
        return (
            is_open and resumes < end and (is_enclosed or resumes <= labelled_text.next_article(at, label.number + 1))
        )
    if label.number == host.number:
        return is_enclosed or (is_open and label == host)
    if is_enclosed or resumes < end:
        return True
    return is_open and not host.number < label.number <= host.number + LONGEST_SKIP


def _ends_act(text: str) -> bool:
    label = label_of(text)
    return label.level == ANNEX if label else prose.is_closing(text) or prose.epigraph(text) is not None
