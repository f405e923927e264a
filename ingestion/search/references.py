"""The norm and the provisions that a query names, read with the grammar of norms and of addresses."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ingestion.norms import Norm, parse_norm
from ingestion.norms.authorities import BODIES
from ingestion.norms.mentions import ABBREVIATIONS
from ingestion.norms.norm import KINDS
from ingestion.norms.places import ARTICLE, address_from, read_places
from ingestion.norms.popular_names import FEDERAL_CONSTITUTION, SHIPPED, TYPED_NAMES
from ingestion.reading.roman import roman
from ingestion.reading.structure import Address, address_or_none
from ingestion.reading.structure.prose import ADCT
from ingestion.search.inflection import STOP_WORDS
from ingestion.search.query import Part, Query
from ingestion.search.spellings import TELLING_DIGITS, number_and_year
from ingestion.search.words import fold

LONGEST_NAME = 12  # words
MOST_ADDRESSES = 50

# The documents that show a norm, best first. A norm with no kind stands for every norm of that number.
Holder = Callable[[Norm], Sequence[int]]

_FIRST_WORDS = {"urn", "nr", *(fold(name).split()[0] for name in (*KINDS.values(), *ABBREVIATIONS))}
_OPENS_ADDRESS = re.compile(
    r"§|(?:arts?|artigos?|paragrafos?|par|inc|incisos?|alineas?|caput|(?:sub)?ite(?:m|ns)|anexo|apendice|adct|ato"
    r"|tabela|quadro|clausula|[ivxlc]+)\b"
)
_SHORT_KINDS = {"l": "Lei", "d": "Decreto", "dec": "Decreto", "del": "Decreto-Lei", "res": "Resolução"}
_SHORT_KIND = re.compile(rf"^({'|'.join(_SHORT_KINDS)})\.? ?(?=\d|n[º°o.])", re.IGNORECASE)
_DECREE_LAW = re.compile(r"^(?:dec\.?[ -]?lei|d\.l\.) ?", re.IGNORECASE)
_DOTTED = re.compile(r"(?:[A-Z]\.){1,4}[A-Z]\.?")
_ORDINALS = "primeiro segundo terceiro quarto quinto sexto sétimo oitavo nono".split()
_SPELLED_ARTICLE = re.compile(rf"\b([Aa]rt(?:igo|\.)?) ({'|'.join(_ORDINALS)})\b")
_NUMERAL = re.compile(r"(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})")
_INCISO_IN_DIGITS = re.compile(r"\b(inc(?:iso|\.)?) ?([1-9]\d?)\b[º°]?", re.IGNORECASE)
_SOLE_PARAGRAPH = re.compile(r"(?:\bp\.? ?|§ ?)[uú]\b\.?", re.IGNORECASE)
_ISSUER_LAST = re.compile(r"(.*\d),? (?:d[aoe] )?([^\W\d]+)")
_NAME_AND_YEAR = re.compile(r"(\D+?)(?: de |/| |)((?:19|20)\d\d|88|(?<! )\d\d)")
_NAME_WORDS = STOP_WORDS | {
    *map(str.lower, (*ABBREVIATIONS, *BODIES)),
    *"nr numero gm federal ordinaria estado janeiro fevereiro marco abril maio junho julho agosto".split(),
    *"setembro outubro novembro dezembro".split(),
}
_NOT_THE_CONSTITUTION = re.compile(r" (?:estadual|(?:de|da|do|das|dos|em)\b(?! (?:19)?88\b))")
_ROUND_OR_YEAR = re.compile(r"\d*00|(?:19|20)\d\d")
_OF = re.compile(r"\b[dn][ao] $", re.IGNORECASE)
# Words that only say that a citation follows, or that another does.
_LEADS = frozenset(
    """lei diz dispoe preve estabelece fala texto redacao qual ver vide sobre trata segundo conforme termos disposto
    previsto teor integra atualizado vigente""".split()
)
_JOINS = frozenset({"c c", "combinado", "seguintes", "ss", "segs", "ambos"})


class _Stretch(NamedTuple):
    parts: Sequence[Part]
    text: str


def resolve(query: Query, names: Mapping[str, Norm], holder: Holder) -> Query:
    """Read what the query names. A norm that no document shows stays as words to look for."""
    names = TYPED_NAMES | dict(names)
    named = list(_norms(query, names))
    norm = named[0][0] if named else None
    same = [each for each in named if norm and each[0][:2] == norm[:2]]
    if len(same) < len(named):
        return _of_several(query, named, holder)
    rest = _without(query.parts, [part for _norm, parts in same for part in parts])
    addresses, typed = _addresses(query, rest, has_norm=bool(norm))
    rest = _without(rest, typed)
    if not norm and any(ADCT in address.parts for address in addresses):
        documents = holder(FEDERAL_CONSTITUTION)
    elif norm:
        if not (documents := holder(norm)):
            return replace(query, is_citation=_says_nothing(rest))
    else:
        documents, rest = _by_number(query, rest, holder, has_address=bool(addresses))
    if not (documents or addresses):
        return query
    is_citation = _says_nothing(rest)
    rest = [part for part in rest if not part.is_bare] if is_citation else rest
    return replace(query, documents=tuple(documents), addresses=addresses, rest=tuple(rest), is_citation=is_citation)


def _of_several(query: Query, named: Sequence[tuple[Norm, Sequence[Part]]], holder: Holder) -> Query:
    """A query on two norms is narrowed to neither, but each provision that it cites belongs to one of them."""
    edges = [0, *(edge for _norm, parts in named for edge in (parts[0].start, parts[-1].end)), len(query.text)]
    cited: list[list[Address]] = [[] for _each in named]
    rest: list[Part] = []
    for after, (start, end) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        between = [part for part in query.parts if start <= part.start < end]
        addresses, typed = _addresses(query, between, has_norm=True)
        rest += _without(between, typed)
        if after == len(named):
            earlier = len(addresses)
        elif after == 0 or cited[after - 1]:
            earlier = 0
        elif _OF.search(query.text[start:end]):  # "CDC, art. 14, e art. 927 do CC"
            earlier = max(len(addresses) - 1, 0)
        else:
            earlier = len(addresses)
        for at, address in enumerate(addresses):
            cited[after - (at < earlier)].append(address)
    required = tuple(part for part in rest if not part.is_bare)
    citations = tuple(
        replace(query, documents=tuple(held), addresses=tuple(addresses), rest=required, is_citation=True)
        for (norm, _parts), addresses in zip(named, cited, strict=True)
        if addresses and (held := holder(norm))
    )
    if not (citations and _says_nothing(rest)):
        return replace(query, citations=citations)
    documents = tuple(pk for each in citations for pk in each.documents)
    addresses = tuple(address for each in citations for address in each.addresses)
    return replace(query, citations=citations, documents=documents, addresses=addresses, is_citation=True)


def _says_nothing(parts: Sequence[Part]) -> bool:
    words = [term.words for part in parts if not part.is_filler for term in part.node.wanted()]
    return (_LEADS | _JOINS).issuperset(words) and all(part.is_bare or not any(part.node.wanted()) for part in parts)


def _without(parts: Sequence[Part], taken: Sequence[Part]) -> list[Part]:
    return [part for part in parts if part not in taken]


def _stretches(query: Query, parts: Sequence[Part], at: int) -> Iterator[_Stretch]:
    """The runs of neighbouring parts that begin at one, longest first."""
    place = query.parts.index(parts[at])
    for end in range(min(at + LONGEST_NAME, len(parts)), at, -1):
        run = parts[at:end]
        if tuple(run) == query.parts[place : place + len(run)]:
            yield _Stretch(run, query.text[run[0].start : run[-1].end].strip(" ?!:;,"))


def _norms(query: Query, names: Mapping[str, Norm]) -> Iterator[tuple[Norm, Sequence[Part]]]:
    first_words = _FIRST_WORDS | {*_SHORT_KINDS, *(fold(name).partition(" ")[0] for name in (*SHIPPED, *names))}
    bare = [part for part in query.parts if part.is_bare]
    at = 0
    while at < len(bare):
        typed = query.text[bare[at].start : bare[at].end]
        opens_name = fold(typed).partition(" ")[0] in first_words or _DOTTED.match(typed)
        for parts, text in _stretches(query, bare, at) if opens_name else ():
            if norm := _norm_in(text, query.text[parts[-1].end :], names):
                yield norm, parts
                at += len(parts) - 1
                break
        at += 1


def _norm_in(text: str, after: str, names: Mapping[str, Norm]) -> Norm | None:
    words = fold(text)
    if words == "constituicao" and _NOT_THE_CONSTITUTION.match(f" {fold(after)}"):
        return None  # "constituição de empresa"
    text = _DECREE_LAW.sub("Decreto-Lei ", text.replace(".", "") if _DOTTED.fullmatch(text) else text)
    text = _SHORT_KIND.sub(lambda short: _SHORT_KINDS[short[1].lower()] + " ", text)
    if issued := _ISSUER_LAST.fullmatch(text):
        norm, issuer = parse_norm(issued[1], names), BODIES.get(issued[2].upper())
        return norm._replace(authority=issuer) if norm and issuer else None
    if dated := _NAME_AND_YEAR.fullmatch(text):
        norm = parse_norm(dated[1], names)
        if norm and str(norm.year).endswith(dated[2]):
            return norm
    norm = parse_norm(text, names)
    return norm if norm and _has_no_stray_word(fold(text), norm) else None


def _has_no_stray_word(words: str, norm: Norm) -> bool:
    """The grammar takes any word before the number for an issuer's acronym, and any after "da" for its name."""
    if not re.search(rf" 0*{fold(norm.number)}\b", words) or words.startswith("urn "):
        return True
    known = _NAME_WORDS | {*fold(f"{KINDS.get(norm.kind, '')} {norm.authority} {norm.place}").split()}
    return all(word in known or not word.isalpha() for word in words.split())


def _addresses(query: Query, parts: Sequence[Part], *, has_norm: bool) -> tuple[tuple[Address, ...], Sequence[Part]]:
    """The first address typed, and the articles after it, as in "art. 186 c/c art. 927"."""
    parts = [part for part in parts if fold(query.text[part.start : part.end]) not in _JOINS]
    addresses, typed = _first_addresses(query, parts, has_norm=has_norm)
    if len(addresses) == 1:  # the norm may stand inside it: "art. 5º da CF, inciso XI"
        begun, later = query.text[typed[0].start : typed[-1].end], parts[parts.index(typed[-1]) + 1 :]
        whole, run = _first_addresses(query, later, has_norm=False, begun=f"{begun}, ")
        if whole and all(each.whole == addresses[0].whole for each in whole):
            addresses, typed = whole, [*typed, *run]
    run = typed
    while run:
        parts = parts[parts.index(run[-1]) + 1 :]
        more, run = _first_addresses(query, parts, has_norm=False)
        if all(address.article for address in more):
            addresses, typed = (*addresses, *more), [*typed, *run]
    return addresses[:MOST_ADDRESSES], typed


def _first_addresses(
    query: Query, parts: Sequence[Part], *, has_norm: bool, begun: str = ""
) -> tuple[tuple[Address, ...], Sequence[Part]]:
    """A bare number is more often a law or a year, so it is an address only beside a norm and nothing else."""
    meaningful = [part for part in parts if not part.is_filler]
    for at, first in enumerate(parts):
        if not first.is_bare:
            continue
        for run, text in _stretches(query, parts, at):
            is_all = not _without(meaningful, run)
            if text[:1].isdigit():
                may_be = is_all and (has_norm or not text.replace(".", "").isdigit() or _is_item(text))
            else:
                is_label = not text.isalpha() or text.upper() == ADCT or bool(begun and _NUMERAL.fullmatch(text))
                may_be = is_label and bool(_OPENS_ADDRESS.match(fold(text)))
            # "art. 5º, II, a" ends in an alínea, but "art. 5º a pessoa" and "art. 5º da" do not.
            ends_well = not run[-1].is_filler or re.search(r"(?:,|al[íi]nea|\b[IVXLivxl]+) ?[ae]$|\d[º°o]? [AE]$", text)
            if may_be and ends_well and (found := _read(begun + text)):
                return found, run
    return (), ()


def _is_item(text: str) -> bool:
    address = address_or_none(text)
    return bool(address and not address.article)


def _read(text: str) -> tuple[Address, ...]:
    text = _SPELLED_ARTICLE.sub(lambda found: f"{found[1]} {_ORDINALS.index(found[2]) + 1}", text)
    text = _INCISO_IN_DIGITS.sub(lambda found: f"{found[1]} {roman(int(found[2]))}", text)
    if address := address_or_none(_SOLE_PARAGRAPH.sub("parágrafo único", text)):
        return (address,)
    places, end = read_places(text, 0)
    if end < len(text.rstrip(".")) or not all(ARTICLE in place.names for place in places):
        return ()
    return tuple(address_from(place.names) for place in places)


def _by_number(
    query: Query, parts: Sequence[Part], holder: Holder, *, has_address: bool
) -> tuple[Sequence[int], list[Part]]:
    """The documents of a norm given by its number alone. Among other words, a round number is a quantity."""
    for part in (part for part in parts if part.is_bare):
        typed, others = query.text[part.start : part.end], _without(parts, [part])
        number = fold(typed).removeprefix("n ")
        norm = number_and_year(typed) or (Norm("", number.lstrip("0")) if number.isdecimal() else None)
        if not norm:
            continue
        is_telling = len(norm.number) >= TELLING_DIGITS and (norm.year or not _ROUND_OR_YEAR.fullmatch(norm.number))
        for other in others if has_address else ():  # "ANEEL 414 art. 176"
            if issuer := BODIES.get(query.text[other.start : other.end].upper()):
                norm, others = norm._replace(authority=issuer), _without(others, [other])
        is_alone = _says_nothing(others) and (has_address or norm.year or len(norm.number) >= TELLING_DIGITS - 1)
        if (is_telling or is_alone) and (documents := holder(norm)):
            return documents, others
    return (), list(parts)
