"""Text that no rule against noise may touch, whether a curator wrote the rule or DATTA learnt it."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ingestion.reading.model import Block
from ingestion.reading.structure import prose
from ingestion.reading.structure.labels import ANNEX, label_of, labels_of
from ingestion.reading.wording import ACT_NAME, ACT_STATUS, states_terms

LONGEST_STAMP = 160

_BINDS = re.compile(
    r"\d ?%|[$€] ?\d|\b(?:dever(?:á|ão)|poder(?:á|ão)|fica(?:m|rá|rão)? \w+[ai]d[oa]s?|vedad[oa]s?|obrigat[óo]ri[oa]s?"
    r"|proibid[oa]s?|sob pena|shall)\b|^(?:situa[çc][ãa]o|status|fase|andamento)\b"
    r"|\b(?:sess[ãa]o (?!expira)|reuni[ãa]o|audi[êe]ncia|leil[ãa]o|preg[ãa]o|inscri[çc]|encerra|entrega|subm[óo]dulo"
    r"|revis[ãa]o|ata |nota t[ée]cnica|ac[óo]rd[ãa]o|of[íi]cio).{0,60}\d",
    re.IGNORECASE,
)
_ACT_NAME = re.compile(rf"\b{ACT_NAME.pattern}", re.IGNORECASE)
# "Acessos a esta lei até hoje: 12" names no act and sets no deadline.
_SAID_BY_COUNTERS = re.compile(
    r"\b(?:[dn]?es[ts][ae] \w+|até (?:hoje|agora|o momento)|últimos \d+ \w+"
    r"|(?:acessad|consultad|visualizad|baixad|lid|vist)[oa] [\d.]+ vez|(?:acessos|visitas|visualizações) \w+ \w+:)",
    re.IGNORECASE,
)
_ABOUT_THE_VISIT = re.compile(
    r"\b(?:acess(?:os|ad[oa]|aram)|visit(?:as|antes?)|visualiza\w+|leit[ou]r[ae]s|leram|lid[oa]|vist[oa]|consultas|views"
    r"|consultad[oa]|downloads|baixad[oa]|cliques|curtidas|on-?line|contador|gerad[oa]|protocolo|hoje)\b"
    r"|\d:\d\d:\d\d|\b[\da-f]{16,}\b",
    re.IGNORECASE,
)
# With no date, these are as likely a row of fees or of opening hours.
_ABOUT_THE_VISIT_IF_DATED = re.compile(
    r"\b(?:impress[oa]|(?:segunda|ter[çc]a|quarta|quinta|sexta)-feira|s[áa]bado|domingo)\b", re.IGNORECASE
)
_DATE = re.compile(r"\d/\d|\d[.-]\d\d?[.-]\d|\d[º°]? (?:de )?(?:jan|fev|mar|abr|mai|ju[nl]|ago|set|out|nov|dez)", re.I)
_AMOUNT = re.compile(r"\d,\d\d\b(?! ?(?:m?s|seg\w*)\b)")  # not the seconds that the page took


@lru_cache(maxsize=256)  # a banner is the same on all of a site's pages
def is_normative(text: str) -> bool:
    """Whether its own words make it a provision, an amount, a deadline, a status or the name of an act."""
    if (label_of(text) and not _is_a_count(text)) or _BINDS.search(text) or ACT_STATUS.search(text):
        return True
    wording = _SAID_BY_COUNTERS.sub("", text)
    return states_terms(wording) or bool(_ACT_NAME.search(wording))


def is_stamp(text: str) -> bool:
    """Whether it speaks only of the visit or of the page: a counter, today's date, a download's number."""
    return len(text) <= LONGEST_STAMP and _is_about_the_visit(text) and not is_normative(text)


def within_a_norm(blocks: Sequence[Block]) -> list[bool]:
    """For each paragraph, whether its place makes it part of a norm, whatever it says."""
    labels = labels_of(block.text for block in blocks)
    firm = [at for at, label in enumerate(labels) if label and not label.doubtful]
    first, last = (firm[0], firm[-1]) if firm else (len(blocks), -1)
    if any(label and label.level == ANNEX for label in labels):
        last = len(blocks)
    within = []
    for at, (text, _in_force, _heading) in enumerate(blocks):
        follows_a_norm = at > first and (
            prose.is_sentence(text) or prose.is_closing(text) or prose.leads_on(blocks[at - 1].text)
        )
        within.append(first <= at <= last or follows_a_norm or prose.CELL_BOUNDARY in text)
    return within


def _is_about_the_visit(text: str) -> bool:
    if not any(map(str.isdigit, text)) or _AMOUNT.search(text):
        return False
    return bool(_ABOUT_THE_VISIT.search(text) or (_ABOUT_THE_VISIT_IF_DATED.search(text) and _DATE.search(text)))


def _is_a_count(text: str) -> bool:
    """The number of "1.234 Visualizações" is no item's."""
    number, _space, words = text.partition(" ")
    return number[:1].isdigit() and number[-1].isdigit() and bool(_ABOUT_THE_VISIT.fullmatch(words))
