"""A norm as a value: what is known of it, its LexML URN and its name."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from ingestion.reading.folding import fold_letters

BRAZIL, FEDERAL, STATE, MUNICIPAL, DISTRICT = "br", "federal", "estadual", "municipal", "distrital"
CONSTITUTION, PROVISIONAL_MEASURE, NR, SUBMODULE = (
    "constituicao",
    "medida.provisoria",
    "norma.regulamentadora",
    "submodulo",
)
# The Union, the states and the municipalities each number these in one series. Each body numbers the other kinds.
_LEGISLATION = (
    "Lei Complementar, Lei Delegada, Lei, Decreto-Lei, Decreto Legislativo, Decreto, Medida Provisória, "
    "Emenda Constitucional de Revisão, Emenda Constitucional"
)
_ADMINISTRATIVE = (
    "Resolução Normativa, Resolução Homologatória, Resolução Autorizativa, Resolução Conjunta, "
    "Resolução da Diretoria Colegiada, Resolução, Portaria Normativa, Portaria Interministerial, Portaria Conjunta, "
    "Portaria, Instrução Normativa Conjunta, Instrução Normativa, Instrução Administrativa, Instrução, Deliberação, "
    "Carta Circular, Circular, Provimento, Despacho"
)
_URN_DATE = re.compile(r"(:\d{4})-\d\d-\d\d(?=;)")
_URN = re.compile(r"urn:lex:(br[\w.;-]*):([\w.;,-]+):([\w.]+):(\d{4})(-\d\d-\d\d)?;([\w.-]+)(?:[!@~].*)?")


def plain(text: str) -> str:
    """Lower case, with no accents."""
    return fold_letters(text).encode("ascii", "ignore").decode()


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """Spell a name as LexML does: "Ministério de Minas e Energia" is "ministerio.minas.energia"."""
    words = re.findall(r"[a-z0-9]+", plain(name.replace("–", " ")))
    return ".".join(word for word in words if word not in ("de", "da", "do", "das", "dos", "e"))


NUMBERED_KINDS = {slug(name): name for name in f"{_LEGISLATION}, {_ADMINISTRATIVE}".split(", ")}
KINDS = NUMBERED_KINDS | {CONSTITUTION: "Constituição", NR: "Norma Regulamentadora", SUBMODULE: "Submódulo"}
LEGISLATION = frozenset([*map(slug, _LEGISLATION.split(", ")), CONSTITUTION])


class Norm(NamedTuple):
    """What is known of a norm. It has a URN only when its authority, its place and its year are known."""

    kind: str  # a key of KINDS
    number: str  # "8078", "2228-1"
    year: int | None = None
    signed_on: date | None = None
    authority: str = ""  # "federal", "municipal", "agencia.nacional.energia.eletrica"; empty when unsure
    place: str = BRAZIL  # "br;sao.paulo;campinas"; empty when the state or municipality is not known

    @property
    def urn(self) -> str | None:
        return self._urn(self.signed_on or self.year)

    @property
    def key(self) -> str | None:
        """Equal for every citation of one norm, with or without the day."""
        return self._urn(self.year)

    @property
    def name(self) -> str:
        """As in "Lei nº 8.078, de 1990"."""
        if self.kind == CONSTITUTION:
            return f"Constituição {self.authority.capitalize()}".strip()
        if self.kind in (NR, SUBMODULE):
            return f"NR-{self.number}" if self.kind == NR else f"Submódulo {self.number}"
        sphere = f" {self.authority}" if self.authority in (STATE, MUNICIPAL, DISTRICT) else ""
        number = re.sub(r"^(\d+)(\d{3})\b", r"\1.\2", self.number)
        return f"{KINDS.get(self.kind, self.kind)}{sphere} nº {number}" + (f", de {self.year}" if self.year else "")

    def may_be(self, other: "Norm") -> bool:
        """Tell whether nothing known of the two sets them apart. To link them, compare their keys instead."""
        known = ((self.year, other.year), (self.authority, other.authority), (self.place, other.place))
        return self[:2] == other[:2] and all(mine == theirs or not (mine and theirs) for mine, theirs in known)

    def _urn(self, when: date | int | None) -> str | None:
        if not (self.authority and self.place and when):
            return None
        return f"urn:lex:{self.place}:{self.authority}:{self.kind}:{when};{self.number}"


def norm_key(urn: str) -> str:
    """Return the key under which a URN with the year alone and one with the whole date are equal."""
    return _URN_DATE.sub(r"\1", re.split("[!@~]", urn.strip().lower())[0])


def norm_of_urn(urn: str) -> Norm | None:
    if not (found := _URN.fullmatch(urn.strip().lower())):
        return None
    place, authority, kind, year, day, number = found.groups()
    try:
        return Norm(kind, number, int(year), date.fromisoformat(year + day) if day else None, authority, place)
    except ValueError:
        return None
