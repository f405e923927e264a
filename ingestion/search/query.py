"""What someone typed into the search box, as runs of folded words to look for."""

import re
from dataclasses import dataclass
from itertools import product

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from ingestion.reading.structure import Address, address_or_none
from ingestion.search.inflection import STOP_WORDS, forms
from ingestion.search.words import fold

LONGEST_QUERY = 500
MOST_WORDS = 60
MOST_SPELLINGS = 200

# The ways of writing one thing asked for. Each is a run of words, in which "_" stands for any one character.
Spellings = frozenset[str]

_PIECE = re.compile(r'(?P<minus>(?<!\S)-)?(?:"(?P<phrase>[^"]*)"?|(?P<token>[^\s"]+))')
_QUOTES = str.maketrans("“”„«»", '"' * 5)
_NORM = re.compile(r"\W*(?:n\W?[º°o]?\.?)?(?P<number>\d[\d.]*)/(?P<year>(?:18|19|20)?\d\d)\W*", re.IGNORECASE)
_MONTHS = "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro".split()
_BEFORE_YEAR = (
    *("", "de "),
    *(f"de {day} {month} " for day in ("_", "__") for month in ("_", "__", *(f"de {name} de" for name in _MONTHS))),
)


@dataclass(frozen=True)
class Query:
    wanted: tuple[Spellings, ...]
    unwanted: Spellings
    typed: str  # the wanted words in the order given, which ranks higher when a passage has them so
    address: Address | None = None  # if all that was typed is a provision's address


def parse_query(text: str) -> Query:
    """Words, "exact phrases", -exclusions and alternatives joined by OU. Raises ValidationError."""
    if len(text) > LONGEST_QUERY or len(fold(text).split()) > MOST_WORDS:
        message = _("A busca passa do limite de %(characters)d caracteres ou %(words)d palavras.")
        raise ValidationError(message % {"characters": LONGEST_QUERY, "words": MOST_WORDS})
    wanted: list[Spellings] = []
    unwanted: Spellings = frozenset()
    typed, is_alternative = [], False
    for piece in _PIECE.finditer(text.translate(_QUOTES)):
        if piece[0] in ("OU", "OR") and wanted:
            is_alternative = True
        elif words := fold(piece["phrase"] or piece["token"] or ""):
            spellings = _spellings(piece["token"], words) if piece["token"] else frozenset([words])
            if piece["minus"]:
                unwanted |= spellings
            else:
                wanted.append(wanted.pop() | spellings if is_alternative else spellings)
                typed.append(words)
            is_alternative = False
    if not wanted:
        raise ValidationError(_("Informe ao menos uma palavra ou um número a procurar."))
    meaningful = [spellings for spellings in wanted if not spellings <= STOP_WORDS]
    address = None if unwanted else _address(text.translate(_QUOTES).strip())
    return Query(tuple(dict.fromkeys(meaningful or wanted)), unwanted, " ".join(typed), address)


def _address(text: str) -> Address | None:
    """The address that was typed, if any. A bare number is more often a law or a year, and quoted text is words."""
    address = None if text.isalpha() or text.startswith('"') else address_or_none(text)
    return None if address and address.article and text.replace(".", "").isdigit() else address


def _spellings(token: str, words: str) -> Spellings:
    if norm := _NORM.fullmatch(token):
        return _citations(fold(norm["number"]), norm["year"])
    choices = [forms(word) for word in words.split()]
    if len(choices) > 3:
        return frozenset([words])
    spellings = frozenset(map(" ".join, product(*choices)))
    return spellings if len(spellings) <= MOST_SPELLINGS else frozenset([words])


def _citations(number: str, year: str) -> Spellings:
    """14.133/2021 is also cited as 14.133/21, as "14.133, de 2021" and with its whole date."""
    years = [year] if len(year) == 4 else [f"19{year}", f"20{year}"]
    return frozenset([f"{number} {year[-2:]}", *(f"{number} {date}{full}" for date in _BEFORE_YEAR for full in years)])
