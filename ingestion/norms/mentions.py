"""Read the mention of a norm, by its number or by its name, and settle whose norm it is."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ingestion.norms import authorities
from ingestion.norms.authorities import BODIES, is_local
from ingestion.norms.dates import DATE, YEAR, date_of, year_of
from ingestion.norms.norm import (
    BRAZIL,
    FEDERAL,
    LEGISLATION,
    NR,
    NUMBERED_KINDS,
    SUBMODULE,
    Norm,
    norm_of_urn,
    plain,
    slug,
)
from ingestion.norms.popular_names import FEDERAL_CONSTITUTION, SHIPPED, WELL_KNOWN

ABBREVIATIONS = {
    "LC": "lei.complementar",
    "LCP": "lei.complementar",
    "DL": "decreto.lei",
    "MP": "medida.provisoria",
    "MPV": "medida.provisoria",
    "EC": "emenda.constitucional",
    "IN": "instrucao.normativa",
    "RN": "resolucao.normativa",
    "REN": "resolucao.normativa",
    "REH": "resolucao.homologatoria",
    "REA": "resolucao.autorizativa",
    "RDC": "resolucao.diretoria.colegiada",
}
_IMPLIED_BODY = {"REN": "ANEEL", "REH": "ANEEL", "REA": "ANEEL", "RDC": "ANVISA"}
_ONLY_FEDERAL = ("medida.provisoria", "decreto.lei")
_WORD_FORMS = {"de": "de", "da": "da", "lei": "leis?", "constitucional": "constituciona(?:l|is)"}
_ACCENTS = str.maketrans({"ç": "[çc]", "ó": "[óo]", "é": "[ée]", "ã": "[ãa]"})


def _kind_pattern(name: str) -> str:
    """Match a kind in the singular or the plural, with or without its accents."""
    words = [
        _WORD_FORMS.get(word) or word.translate(_ACCENTS).replace("[ãa]o", "(?:[ãa]o|[õo]es)") + "(?:e?s)?"
        for word in re.split("[ -]", name.lower())
    ]
    return "(?: ?[-–] ?| )".join(words)


_KINDS = [(re.compile(_kind_pattern(name), re.I), kind) for kind, name in NUMBERED_KINDS.items()]
_ACRONYMS = rf"(?:[A-Z][A-Za-z]?[A-Z]+b?|(?i:{'|'.join(name for name in BODIES if len(name) > 2)}))\b"
_SIGN = r"(?:[nN](?:\.? ?[º°o]\.?[sS]?|úmeros?|\.|O|(?= \d))\.? ?)"
_NUMBER = (
    r"(?P<number>(?:\d{1,3}(?:\. ?\d{3})+|\d{1,6})(?:-(?:\d\d?|[A-Z])\b)?)(?!\d|[.,]\d|%)[º°]?"
    rf"(?P<after>(?:[/-]{_ACRONYMS})*)"
    rf"(?: ?/ ?(?P<short>{YEAR}|\d\d\b))?(?P<last>(?:/{_ACRONYMS})*)"
    rf"(?:, (?:amb|tod)[ao]s(?= de \d))?(?: ?[,-]? ?(?:(?i:de) ?)?(?P<date>{DATE})"
    rf"| ?,? (?i:de (?:(?:\d\d?º? e \d\d? de )?[a-zç]{{4,9}} de )?)(?P<year>{YEAR}))?"
)
_NUMBERED = re.compile(
    rf"(?P<kind>(?i:{'|'.join(pattern.pattern for pattern, _ in _KINDS)})|{'|'.join(ABBREVIATIONS)})"
    r"(?: (?i:ordinária))?"
    r"(?: (?P<sphere>(?i:federa|estadua|municipa|distrita))(?i:l|is))?"
    rf"(?P<before>(?:(?: ?[-–/] ?| )(?!N[Oº°]){_ACRONYMS}){{0,4}}),? ?(?P<sign>{_SIGN})?{_NUMBER}"
)
_ASIDE = (
    r"(?: ?,? ?\([^()]{3,120}\)| [-–] [A-Z][^,;.\d]{2,90}?"
    r"|, que [^;\d]{3,300}?(?=[,;] (?:e )?(?:n\S+ )?\d+\.\d{3}, de))?"
)
_FURTHER = re.compile(rf"{_ASIDE}(?:[,;]? e |[,;] )(?:a |o )?(?P<sign>{_SIGN})?{_NUMBER}")
_NR = re.compile(rf"(?:NR|(?i:norma regulamentadora))(?: ?[-–] ?| )?{_SIGN}?0?(\d\d?)\b(?![.,]\d)")
_SUBMODULE = re.compile(r"(?i:subm[óo]dulo) (\d\d?\.\d\d?)\b(?!\.\d)")
_OWNER = re.compile(r",? d[aoe] ((?:Estado|Munic[íi]pio|Distrito|Prefeit)?)([A-ZÀ-Ú ][^.;:()]{1,110}|(?<=pio)|(?<=do))")
_CONSTITUTION = re.compile(r"Constituição(?! (?:[Ee]stadua|d[oe]s? (?:respectivo )?Estado|d[eao]s? |Política|e [JC]))")
_NAME_YEAR = re.compile(rf"(?: de |/)({YEAR}|(?<=/)\d\d\b)")
_OTHER_NAME = re.compile(r" (?:Militar|Estadual|Municipal|d[oe] (?:Estado|Município)|[a-z]+(?:ês|ano))\b")
_STATED_NAME = re.compile(
    r"(?: ?\(| [-–] )((?:Lei|Código|Estatuto|Marco|Consolidação) (?![^(),;]*\d)[^(),.;:–]{4,90}?)(?=[),.;:]| [-–] |$)"
)
# These are cited with no year, so each takes the year of the act that set up its series.
_NR_YEAR, _SUBMODULE_YEAR = 1978, 2020


def regulatory_norm(text: str, at: int = 0) -> tuple[Norm, int] | None:
    """Read "NR-12"."""
    found = _NR.match(text, at)
    return (Norm(NR, found[1], _NR_YEAR, None, BODIES["MTE"]), found.end()) if found else None


def submodule(text: str, at: int = 0) -> tuple[Norm, int] | None:
    """Read "Submódulo 2.14" as the grid operator's. The caller knows whether it is."""
    found = _SUBMODULE.match(text, at)
    return (Norm(SUBMODULE, found[1], _SUBMODULE_YEAR, None, BODIES["ONS"]), found.end()) if found else None


def numbered(text: str, at: int = 0) -> list[tuple[Norm, int, int, bool]]:
    """Read "Lei nº 1, de 2000" or "Leis nºs 1, de 2000, e 2, de 2001", with only the authority that the text states.

    Each norm comes with its span, and with whether the text names an issuer at all.
    """
    if not (first := _NUMBERED.match(text, at)):
        return []
    typed, sphere, before = first.group("kind", "sphere", "before")
    kind, is_plural = _kind_of(typed)
    matches = [first]
    while (more := _FURTHER.match(text, matches[-1].end())) and (
        (more["sign"] and (is_plural or _is_dated(more))) or (is_plural and (_is_dated(more) or "." in more["number"]))
    ):
        matches.append(more)
    read = []
    for position, found in enumerate(matches):
        dated = next(filter(_is_dated, matches[position:]), found)  # "Leis nºs 8.212 e 8.213, de 24 de julho de 1991"
        signed_on = date_of(dated["date"]) if dated["date"] else None
        digits = dated["short"] or dated["year"]
        year = signed_on.year if signed_on else year_of(digits) if digits else None
        acronyms = before + found["after"] + found["last"]
        authority, place = f"{sphere.lower()}l" if sphere else "", BRAZIL
        if kind not in LEGISLATION:
            authority = authorities.body_of_acronyms(acronyms or _IMPLIED_BODY.get(typed, ""))
        is_stated = bool(sphere or acronyms or authority)
        if is_local(authority):
            place = ""
        if owner := _OWNER.match(text, found.end()):
            if owner[1] and kind in LEGISLATION:
                is_town = owner[1][0] in "MP"
                authority, place = (
                    ("municipal", "") if is_town else authorities.sphere_of_state(authorities.state_named(owner[0]))
                )
                is_stated = True
            elif kind not in LEGISLATION and not acronyms:
                authority = authorities.body_named(owner[2], at_start=True) or BODIES.get(
                    slug(owner[2]).split(".")[0].upper(), ""
                )
                is_stated = True
        number = found["number"].replace(".", "").replace(" ", "").lstrip("0").lower()
        start = at if found is first else found.start("sign" if found["sign"] else "number")
        if number:
            read.append((Norm(kind, number, year, signed_on, authority, place), start, found.end(), is_stated))
    return read


def _is_dated(found: re.Match[str]) -> bool:
    return bool(found["date"] or found["year"] or found["short"])


@lru_cache(maxsize=512)
def _kind_of(typed: str) -> tuple[str, bool]:
    if typed in ABBREVIATIONS:
        return ABBREVIATIONS[typed], False
    kind = next(kind for pattern, kind in _KINDS if pattern.fullmatch(typed))
    return kind, re.split("[ -]", typed.lower())[0].endswith("s")


@lru_cache(maxsize=64)
def _names_pattern(names: frozenset[str]) -> re.Pattern[str]:
    spellings = [re.escape(name) for name in sorted(names, key=len, reverse=True)]
    return re.compile(rf"(?:{'|'.join(each if each.isupper() else f'(?i:{each})' for each in spellings)})(?![\w-])")


class Mentions:
    """Reads the mentions of one document in order, since a later one may refer to an earlier one."""

    def __init__(self, host: Norm | None, *, is_local_site: bool = False, names: Mapping[str, Norm] | None = None):
        self.host = host
        self.stated: dict[str, Norm] = {}
        self.latest: dict[str, Norm] = {}  # by the first word of the kind, for "a referida Lei"
        self.is_national = not is_local_site if host is None else self._is_national_norm(host, is_local_site)
        self._given = {name.lower(): norm for name, norm in (names or {}).items()}
        self._shipped = {name.lower(): norms for name, norms in SHIPPED.items()}
        self._names = _names_pattern(frozenset([*SHIPPED, *filter(None, names or ())]))
        self._seen: dict[tuple[str, str], Norm] = {host[:2]: host} if host else {}

    @staticmethod
    def _is_national_norm(host: Norm, is_local_site: bool) -> bool:
        if host.authority:
            return host.place == BRAZIL
        return host.kind not in LEGISLATION and not is_local_site

    def read(self, text: str, at: int) -> list[tuple[Norm, int, int]]:
        """Return the norms mentioned at a position, each with its span."""
        if found := numbered(text, at):
            mentions = [(self._settled(norm, is_stated), start, end) for norm, start, end, is_stated in found]
            for norm, _, end in mentions:
                self._seen[norm[:2]] = norm
                if (name := _STATED_NAME.match(text, end)) and norm.key:
                    self.stated[name[1].strip()] = norm
        elif named := self._named(text, at):
            mentions = [(named[0], at, named[1])]
        else:
            return []
        for norm, _, _ in mentions:
            self.latest[norm.kind.partition(".")[0]] = norm
        return mentions

    def own(self, norm: Norm) -> Norm:
        """An act amends only norms of its own authority, so an unsure one that it amends is that authority's."""
        host = self.host
        if not host or not host.authority or norm.key or (norm.kind in LEGISLATION) != (host.kind in LEGISLATION):
            return norm
        is_own = norm.authority == host.authority or (not norm.authority and norm.place == BRAZIL)
        return norm._replace(authority=host.authority, place=host.place) if is_own else norm

    def _settled(self, norm: Norm, is_stated: bool) -> Norm:
        host = self.host
        for known in (self._seen.get(norm[:2]), WELL_KNOWN.get(norm[:2])):
            if known and known.key and norm.may_be(known) and (norm.authority or not is_stated):
                is_same_day = bool(norm.signed_on) and norm.signed_on == known.signed_on
                is_likely = known is self._seen.get(norm[:2]) or (self.is_national and norm.kind in LEGISLATION)
                if norm.authority or is_same_day or is_likely:
                    return known._replace(signed_on=norm.signed_on) if norm.signed_on else known
        if is_stated:
            if is_local(norm.authority):
                return self.own(norm) if not norm.place else norm
            return norm if norm.authority else norm._replace(place="")
        if norm.kind in LEGISLATION:
            is_federal = self.is_national or (norm.kind in _ONLY_FEDERAL and not (host and host.kind == norm.kind))
            return norm._replace(authority=FEDERAL) if is_federal else norm
        is_alike = host and host.kind.partition(".")[0] == norm.kind.partition(".")[0]
        return self.own(norm) if is_alike else norm

    def _named(self, text: str, at: int) -> tuple[Norm, int] | None:
        if found := self._names.match(text, at):
            name, end = found[0].lower(), found.end()
            if _OTHER_NAME.match(text, end):
                return None
            if name in self._given:
                return self._given[name], end
            return self._edition(self._shipped.get(name, []), text, end)
        if found := _CONSTITUTION.match(text, at):
            return self._edition([FEDERAL_CONSTITUTION], text, found.end()) if self.is_national else None
        if text.startswith("Constituição de 1988", at):
            return FEDERAL_CONSTITUTION, at + len("Constituição de 1988")
        for name, norm in self.stated.items():
            if text.startswith(name, at):
                return norm, at + len(name)
        if module := submodule(text, at):
            after = text[module[1] : module[1] + 120]
            is_own = (
                self.host and self.host.kind == SUBMODULE and not re.search("(?i)proret|prodist|comercializa", after)
            )
            return module if is_own or "Procedimentos de Rede" in after else None
        return regulatory_norm(text, at)

    def _edition(self, norms: list[Norm], text: str, end: int) -> tuple[Norm, int] | None:
        """Choose among the codes of one name: by the year given, else the one in force when the citing act was made."""
        if year := _NAME_YEAR.match(text, end):
            return next(((norm, year.end()) for norm in norms if norm.year == year_of(year[1])), None)
        made = self.host.year if self.host and self.host.year else 9999
        older = [norm for norm in norms if len(norms) == 1 or (norm.year or 0) <= made]
        return (older[0], end) if older else None


def parse_norm(typed: str, names: Mapping[str, Norm] | None = None) -> Norm | None:
    """Read what a person types: "Lei 8.078/1990", "CLT", "REN 414" or a URN. Its `key` is None when more is needed."""
    text = " ".join(typed[:300].split()).rstrip(".")
    if text.lower().startswith("urn:"):
        return norm_of_urn(text)
    known = {name: norms[0] for name, norms in SHIPPED.items()} | {
        "Constituição": FEDERAL_CONSTITUTION,
        **(names or {}),
    }
    for name, norm in reversed(known.items()):
        if plain(name) == plain(text):
            return norm
    for spelling in (text, text.upper()):
        if (module := submodule(spelling)) and module[1] == len(spelling):
            return module[0]
        found = Mentions(None, names=names).read(spelling, 0)
        if len(found) == 1 and (found[0][2] == len(spelling) or _OWNER.match(spelling, found[0][2])):
            return found[0][0]
    return None
