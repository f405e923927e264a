"""A bill's designation in the ways that people write it: "PL 2.338/25", "Projeto de Lei nº 2338, de 2025"."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

# The houses' acronym for a kind, and its other names, in capitals and without accents.
OTHER_NAMES = {
    "PL": ("PROJETO DE LEI", "PROJETO DE LEI ORDINARIA"),
    "PLP": ("PROJETO DE LEI COMPLEMENTAR",),
    "PLS": ("PROJETO DE LEI DO SENADO",),
    "PLC": ("PROJETO DE LEI DA CAMARA",),
    "PLN": ("PROJETO DE LEI DO CONGRESSO NACIONAL",),
    "PLV": ("PROJETO DE LEI DE CONVERSAO",),
    "PEC": ("PROPOSTA DE EMENDA A CONSTITUICAO", "PROPOSTA DE EMENDA CONSTITUCIONAL"),
    "MPV": ("MEDIDA PROVISORIA", "MP"),
    "PDL": ("PROJETO DE DECRETO LEGISLATIVO",),
    "REQ": (),
}
_ACRONYMS = {name: acronym for acronym, names in OTHER_NAMES.items() for name in (acronym, *names)}
_NAMES = "|".join(sorted(_ACRONYMS, key=len, reverse=True))
_NUMBER_SIGN = r"(?:N(?:UMERO|\.?[Oº°])?\.? ?)?"
_DAY_AND_MONTH = r"(?:\d\d?[Oº°]? DE [A-Z]+ DE )?"
_WRITTEN = re.compile(
    rf"(?<![\w/.-])(?:(?P<kind>{_NAMES}|(?:[A-Z]\.){{2,4}}|[A-Z]{{2,6}})[ -]?)??{_NUMBER_SIGN}"
    r"(?P<number>\d{1,3}\.\d{3}|\d{1,6})(?:-[A-Z])?"
    rf"(?: ?/ ?(?P<year>\d{{4}}|\d\d)|(?P<link>,? DE {_DAY_AND_MONTH}|,? |-)(?P<full_year>(?:19|20)\d\d))?"
    r"(?![\w/]|[.-]\d)"
)


class Designation(NamedTuple):
    kind: str  # empty for any
    number: int
    year: str  # two or four digits; empty for any

    @property
    def pattern(self) -> str:
        """A Postgres expression for its spellings in folded text. It starts where the designation does."""
        kinds = "|".join([self.kind, *OTHER_NAMES.get(self.kind, ())])
        kind = f"(?:{kinds})[ -]?{_NUMBER_SIGN}" if self.kind else r"(?:[A-Z]+ )?"
        number = f"{self.number:,}".replace(",", r"\.?")
        if not self.year:
            return rf"{kind}0*{number}(?!\.?\d)"
        year = f"(?:{self.year[:-2] or '19|20'})?{self.year[-2:]}"
        return rf"{kind}0*{number}(?:-[A-Z])?(?: ?/ ?|,? DE {_DAY_AND_MONTH}){year}(?![\d/]| DE )"


def find_designation(typed: str, is_kind: Callable[[str], bool]) -> tuple[Designation | None, str]:
    """The first designation in a query, and the rest of the query. `is_kind` knows the rarer acronyms."""
    typed = " ".join(unicodedata.normalize("NFC", typed).split())
    plain = "".join(unicodedata.normalize("NFD", letter)[0].upper()[0] for letter in typed)  # same length as `typed`
    start = 0
    while found := _WRITTEN.search(plain, start):
        written = (found["kind"] or "").replace(".", "")
        if written and written not in _ACRONYMS and not is_kind(written):
            start = found.end("kind")  # an ordinary word, which may still be followed by "8/2025"
        elif written or found["year"] or "DE" in (found["link"] or "") or "." in found["number"]:
            number, year = int(found["number"].replace(".", "")), found["year"] or found["full_year"] or ""
            rest = f"{typed[: found.start()].strip()} {typed[found.end() :].strip()}"
            return Designation(_ACRONYMS.get(written, written), number, year), rest.strip()
        else:
            start = found.end("number")
    return None, typed
