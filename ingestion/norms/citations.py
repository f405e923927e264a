"""Find what a stretch of text cites, down to the provision."""

import re
from functools import lru_cache
from typing import NamedTuple

from ingestion.norms.mentions import ABBREVIATIONS, Mentions
from ingestion.norms.norm import CONSTITUTION, Norm, slug
from ingestion.norms.places import (
    ANNEX,
    ARTICLE,
    DIVISION,
    INCISO,
    ITEM,
    PARAGRAPH,
    Place,
    address_from,
    names_of,
    path_of,
    rank,
    read_places,
)
from ingestion.norms.popular_names import FEDERAL_CONSTITUTION, SHIPPED
from ingestion.reading.structure.address import Address
from ingestion.reading.structure.labels import ordinal
from ingestion.reading.structure.prose import ADCT

NOWHERE = Address()
_PLACE_WORDS = (
    "art Art § inciso Inciso inc. alínea Alínea alinea parágrafo Parágrafo caput item itens subite Item Subite "
    "Anexo Capítulo Título Livro Seç Subseç"
).split()
_NORM_WORDS = (
    "Lei LEI lei Decreto DECRETO decreto Medida Emenda Resoluç RESOLUÇ Portaria PORTARIA Instruç Deliberaç Carta "
    "Circular Provimento Despacho Constituição Norma NR Submódulo ADCT Ato"
).split()
_OF = re.compile(
    r" ?,? ?(?:(?:amb[oa]s|tod[oa]s|constantes?) )?(?:d[ao]s?|n[ao]|à|ao) (?:(?:referid|citad"
    r"|mencionad)[ao] (?=\w+ n))?|, ?"
)
_SELF = (
    r"(?:Lei|Decreto|Medida|Emenda|Constituição|Resolução|Portaria|Instrução|Código|Consolidação|Regulamento|Estatuto"
    r"|Ato|Norma|NR|Submódulo|Deliberação|Circular|Regimento)"
)
_ADCT = re.compile(r"ADCT\b|Ato das Disposições Constitucionais Transitórias")
_TAIL = re.compile(
    r",? (?:(?:amb[oa]s|tod[oa]s) )?(?:"
    rf"(?P<self>(?:[dn]est[ae]|d[ao] presente|a est[ae]) (?i:{_SELF}))"
    r"|(?P<here>[dn]est[ae] (?:mesm[oa] )?(?:artigo|parágrafo|inciso|alínea|item|subitem|[Aa]nexo"
    r"|Capítulo|Título|Seção))"
    r"|d[oa] (?P<previous>artigo|parágrafo) anterior"
    r"|(?:d[ao] (?:referid|mesm|citad|mencionad|aludid)[ao]|daquel[ae]|dess[ae]) (?P<same>\w+)"
    rf"|(?P<adct>do (?:{_ADCT.pattern}))"
    r"|(?P<approved>d[oa] [A-Z][^.;:]{3,130}?,? (?:aprovad[oa] pel[oa]|anex[oa] (?:ao|à)) )"
    r"|(?P<annex>do Anexo(?: [ÚU]nico)?(?= (?:d[ao]|à|ao) [A-Z]))"
    r"|(?P<foreign>d[ao]s? (?:[A-ZÀ-Ú\d]|(?:respectiv|su|seu|lei|decreto|contrato|edital|estatuto"
    r"|regimento|resolu|portaria)))"
    r")"
)
_PREVIOUS = re.compile(r"(artigo|parágrafo) (?:anterior|antecedente)")
_IN_ITS = re.compile(r"(?: ?\([^()]{3,80}\))?(?:,? (?:em seus?|nos? seus?) |, ?| [-–] )")


class Citation(NamedTuple):
    """One norm or provision cited. `start` and `end` are in the text of the provision at position `at`."""

    at: int
    path: str
    start: int
    end: int  # equal to `start` for the inner members of a range, which the text does not spell
    norm: Norm | None  # None when a document that is no known norm cites itself
    address: Address = NOWHERE  # empty when the whole norm is meant
    is_internal: bool = False  # cites the document that it is in
    division: str = ""  # "Capítulo IV", when that is all it cites
    runs_on: bool = False  # inside a range, which also takes in 5º-A after 5º

    @property
    def target(self) -> str | None:
        return path_of(self.address) or self.division or None

    @property
    def article(self) -> str | None:
        return article_of(self.address)


class Scope(NamedTuple):
    """What a reference means when it names no norm, or no article."""

    norm: Norm | None
    address: Address = NOWHERE
    is_internal: bool = False


class Reference(NamedTuple):
    """The citations of one phrase, such as "os arts. 1º e 2º da Lei nº 3, de 2000"."""

    start: int
    end: int
    citations: list[Citation]
    names_norm: bool


def article_of(address: Address) -> str | None:
    """Return an address's article as `Provision.article` spells it."""
    return (f"{ADCT} " if ADCT in address.parts else "") + address.article if address.article else None


@lru_cache(maxsize=8)
def _opening_pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    """Match the space or mark before a word. Branching on its first letter turns most positions away at once."""
    first_words = [name.split()[0] for name in [*SHIPPED, *names] if name.strip()]
    by_letter: dict[str, list[str]] = {}
    for word in sorted({*_PLACE_WORDS, *_NORM_WORDS, *ABBREVIATIONS, *first_words}):
        by_letter.setdefault(word[0], []).append(re.escape(word[1:]))
    branches = "|".join(f"{re.escape(letter)}(?:{'|'.join(rests)})" for letter, rests in by_letter.items())
    return re.compile(rf" (?={branches})")


class Citations:
    """Reads the citations of one document, in order."""

    def __init__(self, mentions: Mentions, names: list[str]) -> None:
        self.mentions = mentions
        self._opening = _opening_pattern(tuple(names))
        self._latest: Citation | None = None  # with an article, for "do referido artigo"

    def may_cite(self, text: str, start: int) -> bool:
        return bool(self._opening.search(_spaced(text), start))

    def read(self, at: int, path: str, text: str, span: range, home: Scope, scope: Scope | None) -> list[Reference]:
        """Read part of a provision. "Esta Lei" is `home`; a reference that names no norm is in `scope`."""
        references: list[Reference] = []
        spaced, position, text = _spaced(text[span.start : span.stop]), span.start, text[: span.stop]
        while opening := self._opening.search(spaced, position - span.start):
            start = span.start + opening.start()
            places, end = read_places(text, start)
            if places:
                before = references[-1] if references else None
                owner, end, names_norm = self._owner(text, end, home, scope, places, before)
                cited = self._cite(at, path, places, owner, names_norm) if owner else []
                if cited and names_norm:
                    cited[-1] = cited[-1]._replace(end=end)
                references.append(Reference(start, end, cited, names_norm))
            elif mentions := self.mentions.read(text, start):
                end = mentions[-1][2]
                cited = [Citation(at, path, a, b, norm, NOWHERE, self._is_host(norm)) for norm, a, b in mentions]
                references.append(Reference(start, end, cited, True))
            elif adct := _ADCT.match(text, start):
                end = adct.end()
                references.append(Reference(start, end, [Citation(at, path, start, end, *self._adct())], True))
            elif (previous := _PREVIOUS.match(text, start)) and (owner := _previous(home, previous[1])):
                end = previous.end()
                references.append(Reference(start, end, [Citation(at, path, start, end, *owner)], False))
            position = max(end, start + 1)
        return references

    def _adct(self) -> Scope:
        """A state's constitution has transitional provisions of the same name."""
        norm = FEDERAL_CONSTITUTION if self.mentions.is_national else Norm(CONSTITUTION, "", place="")
        return Scope(norm, Address((ADCT,)), self._is_host(norm))

    def _is_host(self, norm: Norm) -> bool:
        host = self.mentions.host
        return host is not None and norm[:3] == host[:3] and norm[4:] == host[4:]

    def _owner(
        self, text: str, end: int, home: Scope, scope: Scope | None, places: list[Place], before: Reference | None
    ) -> tuple[Scope | None, int, bool]:
        """Read whose provisions they are. Return that, where the phrase ends, and whether it names a norm."""
        named = self._named(text, of.end()) if (of := _OF.match(text, end)) else None
        if of and named and (len(of[0]) > 2 or text[named[1] : named[1] + 1] in ").;"):  # "(art. 5º, CF)"
            return *named, True
        tail = _TAIL.match(text, end)
        if tail is None:
            first = places[0].start
            if before and before.citations and before.names_norm and _IN_ITS.fullmatch(text, before.end, first):
                cited = before.citations[-1]
                if not cited.address and ARTICLE in places[0].names:  # "Lei nº 1, de 2000, art. 5º"
                    return Scope(cited.norm, NOWHERE, cited.is_internal), end, True
            if scope is home and len(home.address.inner) == 1 and min(places[0].names) == INCISO:
                return _whole(home), end, False  # a paragraph that cites an inciso means the caput's
            return scope, end, False
        match tail.lastgroup:
            case "self":
                parts = home.address.parts if tail[0].endswith(("Ato", "Regulamento", "Regimento")) else ()
                is_bare = ARTICLE not in places[0].names and min(places[0].names) > ARTICLE
                return home if is_bare else home._replace(address=Address(parts)), tail.end(), not is_bare
            case "here":
                return _whole(home) if tail[0].endswith("artigo") else home, tail.end(), False
            case "previous":
                return _previous(home, tail["previous"]), tail.end(), False
            case "same":
                return self._same(tail["same"]), tail.end(), tail["same"] not in ("artigo", "parágrafo", "inciso")
            case "adct":
                return self._adct(), tail.end(), True
            case "approved" if named := self._named(text, tail.end()):
                return *named, True
            case "annex" if (of := _OF.match(text, tail.end())) and (named := self._named(text, of.end())):
                return named[0]._replace(address=Address(("Anexo",))), named[1], True
        return None, end, False

    def _named(self, text: str, at: int) -> tuple[Scope, int] | None:
        if not (mentions := self.mentions.read(text, at)):
            return None
        norm, _, end = mentions[0]
        return Scope(norm, NOWHERE, self._is_host(norm)), end

    def _same(self, noun: str) -> Scope | None:
        if noun in ("artigo", "parágrafo", "inciso", "dispositivo"):
            cited = self._latest
            return Scope(cited.norm, cited.address, cited.is_internal) if cited else None
        latest, kind = self.mentions.latest, slug(noun)
        norm = latest.get(kind)
        if kind in ("codigo", "diploma", "consolidacao", "estatuto") and self._latest and not self._latest.is_internal:
            norm = self._latest.norm
        return Scope(norm, NOWHERE, self._is_host(norm)) if norm else None

    def _cite(self, at: int, path: str, places: list[Place], owner: Scope, names_norm: bool) -> list[Citation]:
        cited = []
        before: dict[int, str] = {}
        for place in places:
            names, parts = place.names, owner.address.parts
            top = min(names)
            if top == DIVISION:
                if max(names) == DIVISION:
                    if names_norm:
                        whole = Citation(at, path, place.start, place.end, owner.norm, NOWHERE, owner.is_internal)
                        cited.append(whole._replace(division=names[DIVISION]))
                    continue
                top = min(level for level in names if level > DIVISION)
            if top > ARTICLE:
                outer = before if names_norm else names_of(owner.address)
                if ARTICLE not in outer or (top == ITEM and INCISO not in outer and not names_norm):
                    if names_norm and top == ITEM and not outer:
                        names = {ARTICLE: f"item {names[ITEM]}"}
                    else:
                        continue
                else:
                    names = {level: name for level, name in outer.items() if level < top} | names
            elif top == ANNEX and ARTICLE not in names and max(names) > ANNEX:
                names = {ANNEX: names[ANNEX]} | ({ARTICLE: f"item {names[ITEM]}"} if ITEM in names else {})
            before = names
            address = address_from(names, parts)
            cited.append(
                Citation(at, path, place.start, place.end, owner.norm, address, owner.is_internal, "", place.runs_on)
            )
        if cited and cited[-1].address.article:
            self._latest = cited[-1]
        return cited


def _spaced(text: str) -> str:
    """Put a space before every word, one position early: the match of a space is then the start of its word."""
    return " " + text.replace("(", " ").replace("\n", " ").replace("“", " ").replace('"', " ")


def _whole(scope: Scope) -> Scope:
    return scope._replace(address=scope.address.whole)


def _previous(home: Scope, noun: str) -> Scope | None:
    names = names_of(home.address)
    level = ARTICLE if noun == "artigo" else PARAGRAPH
    if level not in names or not home.address.article:
        return None
    number, suffix = rank(level, names[level])
    if suffix or number < 2:
        return None
    earlier = (
        {ARTICLE: str(number - 1)} if level == ARTICLE else {ARTICLE: names[ARTICLE], level: f"§ {ordinal(number - 1)}"}
    )
    return home._replace(address=address_from(earlier, home.address.parts))
