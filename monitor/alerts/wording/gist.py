"""Choosing the provisions that an alert quotes when a whole document is new or removed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

PROVISIONS_READ = 120
PROVISIONS_QUOTED = 3

# An ementa begins with a verb in the third person (Lei Complementar 95/1998, art. 5º). The rarer verbs are not listed.
_EMENTA = re.compile(
    r"(?:(?i:ementa)\W*)?(?:Abre|Acresce|Acrescenta|Altera|Aprova|Atualiza|Autoriza|Concede|Confere|Consolida|Convoca"
    r"|Cria|Dá|Declara|Define|Delega|Denomina|Designa|Determina|Disciplina|Dispõe|Divulga|Estabelece|Estima|Fixa"
    r"|Homologa|Inclui|Inscreve|Institui|Modifica|Outorga|Promulga|Prorroga|Qualifica|Reconhece|Regula|Regulamenta"
    r"|Revoga|Suspende|Torna)\s|(?i:ementa)\s*[:\u2013-]\s*\w"
)
_ENACTING = re.compile(
    r"(?:O|A|OS|AS) [A-ZÀ-Ú-]{4,} [A-ZÀ-Ú]|(?i:(?:[oa]s? )?(?:president[ea]|ministr[oa]|diretor|mesas?|faço saber))"
)
_NOTE = re.compile(r"\(|(?i:vide|texto|mensagem|conversão|produção|regulamento|vigência|revogad|publicad|este texto)\b")
_ACT_NAME = re.compile(r"(?:\S+ ){1,4}(?i:n[º°o.]+) ?\d")
_TRAILING_NOTES = re.compile(r"\. \(.*")


def gist(provisions: Sequence[Mapping[str, Any]]) -> list[int]:
    """The positions of an act's ementa and first articles, or of the first provisions of any other text."""
    articles = [at for at, provision in enumerate(provisions) if provision.get("article")]
    opening = [_bare(each["new"] or each["old"] or "") for each in provisions[: min(articles, default=None)]]
    enacting = next((at for at, text in enumerate(opening) if _ENACTING.match(text)), None)
    if enacting is None and not articles:
        return list(range(len(provisions)))[:PROVISIONS_QUOTED]
    ementa = [at for at, text in enumerate(opening[:enacting]) if _EMENTA.match(text)][:1]
    if not ementa and enacting:
        ementa = [at for at, text in enumerate(opening[:enacting]) if _is_sentence(text)][-1:]
    body = articles or list(range((enacting or 0) + 1, len(provisions)))
    return [*ementa, *body][:PROVISIONS_QUOTED]


def _bare(text: str) -> str:
    """Publishers put notes in a table cell to the left of an ementa, and in brackets after it."""
    return _TRAILING_NOTES.sub(".", " ".join(text.rpartition(" | ")[2].split()))


def _is_sentence(text: str) -> bool:
    """Whether it is prose, and so not the letterhead, the act's name or a note of the publisher."""
    is_prose = text.endswith(".") and any(word.islower() for word in text.split())
    return is_prose and not (_NOTE.match(text) or _ACT_NAME.match(text))
