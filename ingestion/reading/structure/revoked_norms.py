"""Whether a source says that a whole norm is no longer in force."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from ingestion.reading.model import Provision
from ingestion.reading.structure import prose
from ingestion.reading.structure.address import address_of
from ingestion.reading.structure.labels import DIVISIONS, without_label
from ingestion.reading.structure.notes import amending_act, notes_in, revokes
from ingestion.reading.structure.outline import CLOSING, PREAMBLE_BLOCKS
from ingestion.reading.structure.revoked_provisions import has_wording

LONGEST_NOTE = 300
FOOT_BLOCKS = 30
_PIECE = re.compile(r"[(\[](?:[^()\[\]]|\([^()]*\))*[)\]]|(?:[^()\[\]|\n]|\([ao]\))+")
_SUBJECT = r"(?:norma|ato|lei|decreto|resolução|portaria|instrução(?: normativa)?|deliberação|circular|texto|documento)"
_WHOLLY = r"(?: ?(?:expressamente|tacitamente|integralmente|totalmente|na íntegra) ?)?"
_REVOKED = re.compile(
    r"(?:(?:situação|status|atenção|aviso|observação) ?[:!] ?)?"
    rf"(?:(?:est[ae] )?{_SUBJECT} (?:foi |está |encontra-se )?)?{_WHOLLY}revogad[oa](?:\(a\))?{_WHOLLY}"
    r"(?:$|,? (?:pel[ao]|por|em \d|a partir|conforme|desde))|(?:situação|status) ?: ?revogação total$",
    re.IGNORECASE,
)
_IN_PART = re.compile(
    r"parcial|em parte|exceto|salvo|ressalvad|exceção|no que|quanto a|na parte|\d,? os? (?:art|inciso|anexo|§)",
    re.IGNORECASE,
)
_LAPSED = re.compile(r"vigência encerrada|sem eficácia", re.IGNORECASE)
_REVIVED = re.compile(r"revigorad|restabelecid|restaurad|repristinad|sem efeito|revogação (?:suspensa|anulada)", re.I)
_PROVISIONAL = re.compile(r"medida provisória|\bMPV?\b", re.IGNORECASE)
_GOES_ON = re.compile(r"(?<!\([ao])\)(?:[.,;:]| [a-zà-ú])")
# Planalto runs these links together in one cell, with or without brackets.
_NEXT_REMARK = re.compile(r" (?=Texto (?:para|compilado)|Vigência|Vide |Revogad|Revigorad|Sem eficácia|Mensagem d)")


class Cause(StrEnum):
    REVOKED = "REVOKED"
    LAPSED = "LAPSED"  # its term ran out, or the source struck all of it without saying why


class Revocation(NamedTuple):
    cause: Cause
    note: str  # the source's own words, if it has any

    @property
    def sentence(self) -> str:
        """The revocation as a sentence in Portuguese, for a change's summary."""
        if self.cause is Cause.LAPSED:
            return f"Norma sem vigência ({self.note or 'todos os artigos estão riscados'})"
        said = re.search(r"(?i)revogad[oa](?:\(a\))?(.*)", self.note)
        return f"Norma revogada{said[1].rstrip('.') if said else ''}"


def revocation_of(provisions: Sequence[Provision]) -> Revocation | None:
    """Find a revocation in a note at the head or foot of the norm, or in every article being revoked."""
    head = _head(provisions)
    return _from_remarks([*head, *_foot(provisions)] if head else []) or _from_articles(provisions)


def _foot(provisions: Sequence[Provision]) -> list[Provision]:
    """Return the close of the act, if the document ends with it and a note there cannot be on some struck table."""
    foot = list(takewhile(lambda each: each.path == CLOSING, reversed(provisions)))[::-1]
    return foot if len({each.in_force for each in foot[:-1]}) == 1 and len(foot) <= FOOT_BLOCKS else []


def _head(provisions: Sequence[Provision]) -> Sequence[Provision]:
    """Return what comes before a norm's first article or item. A list of norms has neither."""
    for at, provision in enumerate(provisions[:PREAMBLE_BLOCKS]):
        if provision.article or (provision.path[:1].isdigit() and "." in address_of(provision.path).item):
            names = {prose.epigraph(each.text) for each in provisions[:at]} - {None}
            is_one_act = not address_of(provision.path).parts or provision.path.startswith("Ato de")
            return provisions[:at] if is_one_act and len(names) <= 2 else []
    return []


def _from_remarks(margins: Sequence[Provision]) -> Revocation | None:
    found: Revocation | None = None
    is_provisional = any(each.text.startswith("MEDIDA PROVISÓRIA") for each in margins)
    for at, provision in enumerate(margins):
        is_division = provision.path.startswith(DIVISIONS)
        if is_division or not provision.in_force or (at and _is_struck_recital(margins[at - 1])):
            continue
        for piece in _remarks(provision.text):
            if _REVOKED.match(piece) and not _IN_PART.search(piece):
                found = Revocation(Cause.REVOKED, piece[:LONGEST_NOTE])
            elif _REVIVED.search(piece[:40]):
                found = None
            elif _LAPSED.match(piece) and found and _PROVISIONAL.search(found.note):
                found = None  # the provisional measure that revoked it lapsed
            elif _LAPSED.match(piece) and is_provisional and not found:
                found = Revocation(Cause.LAPSED, piece[:LONGEST_NOTE])
    return found


def _is_struck_recital(provision: Provision) -> bool:
    """Tell whether this is a struck "considerando". A note after it is about that paragraph, not the norm."""
    return not provision.in_force and bool(re.match(r"(?i)considerando|[a-zà-ú]+ ?\)", provision.text))


def _remarks(text: str) -> list[str]:
    """Return the phrases that stand apart in a paragraph. Brackets inside a sentence speak of some other norm."""
    found = []
    for cell in re.split(r" \| |\n", text):
        lead = cell.partition("(")[0].strip()
        pieces = _PIECE.findall(cell[: 10 * LONGEST_NOTE])
        if prose.epigraph(lead):
            pieces += re.findall(r"[-–—] ?(REVOGAD[OA])\b", lead)
        elif lead and _GOES_ON.search(cell):
            pieces = pieces[:1]
        found += [part.strip(" .;*-–") for piece in pieces for part in _NEXT_REMARK.split(_unbracketed(piece))]
    return found


def _unbracketed(piece: str) -> str:
    return piece[1:-1] if piece[0] in "([" else piece


def _from_articles(provisions: Sequence[Provision]) -> Revocation | None:
    notes: Counter[str] = Counter()
    articles = set()
    for provision in provisions:
        if not provision.article:
            continue
        if has_wording(provision):
            return None
        articles.add(provision.article)
        notes.update(note for note in (*notes_in(provision.text), without_label(provision.text)) if revokes(note))
    if "1" not in articles or len(articles) < 2:
        return None  # a page that quotes an article
    note = max(notes, key=lambda note: (bool(amending_act(note)), notes[note]), default="")
    note = (_unbracketed(note) if note[-1:] in (")", "]") else note)[:LONGEST_NOTE]
    return Revocation(Cause.REVOKED if "revog" in note.lower() else Cause.LAPSED, note)
