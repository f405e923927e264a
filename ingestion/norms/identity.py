"""Recognise a norm from its own heading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import takewhile

from ingestion.norms import authorities
from ingestion.norms.dates import DATE, date_of
from ingestion.norms.mentions import numbered, regulatory_norm, submodule
from ingestion.norms.norm import BRAZIL, CONSTITUTION, FEDERAL, LEGISLATION, MUNICIPAL, NR, SUBMODULE, Norm, slug
from ingestion.norms.popular_names import FEDERAL_CONSTITUTION, WELL_KNOWN
from ingestion.reading.model import Provision
from ingestion.reading.structure.notes import without_notes
from ingestion.reading.structure.prose import epigraph

HEADING_PROVISIONS = 60
_ENACTS = re.compile(
    # The office may follow its holder's name, as in "MARIA SILVA, Prefeita do Município de Itu".
    r"(?:Eu, )?(?:(?-i:(?:[A-ZÀ-Ú][\w.']* (?:d[aeo]s? |e )?){1,6}[A-ZÀ-Ú][\w.']*), (?=prefeit|governador|presidente))?"
    r"(?:[OA]s? )?(?:povo d[oe] (?:município|estado)"
    r"|(?:vice-?)?president[ea]|governador|prefeit[oa]|ministr[oa]|diretor|secretári[oa]|superintendente"
    r"|coordenador|procurador|chefe|mesas?|câmara|assembl[eé]ia|congresso|conselho|plenário|fa[çz]o? saber)"
    r"(?:a|e?s|ia)?\b",
    re.I,
)
_PURPOSE = re.compile(r",? (?:n[oa] (?:uso|exercício)|tendo em|usando|considerando|com (?:base|fundamento))", re.I)
_UNIT = re.compile(r"(?:[OA] )?(?:secretári|superintendente|coordenador|chefe|diretora? d[eo] (?!.*agência))", re.I)
_UNION = re.compile(r"(?i)presid[eê]n\w+ da rep[úu]blica|congresso nacional|senado federal|câmara dos deputados")
_TOWN = re.compile(
    r"(?i:(?:prefeit(?:ura|[oa])|câmara) (?:municipal |d[oa] (?:município|cidade) )?|município )(?i:d[eoa] )"
    r"(?!(?i:deputados|município|cidade))([A-ZÀ-Ú][\w']+(?: (?:d[aeo]s? )?(?!(?i:faço|faz|estado"
    r"|no)\b)[A-ZÀ-Ú][\w']+)*)"
)
_MUNICIPAL = re.compile(r"(?i)prefeit|câmara municipal|vereadores|^município")
_STATE = re.compile(r"(?i)governador|assembl[eé]ia legislativa|câmara legislativa|^(?:governo do )?estado d")
_NOT_EMENTA = re.compile(
    r"(?i)\(|vide\b|mensagem|conversão d|texto |produção de|exposição de|promulgação|publicad|regulamento\b|vigência"
    r"|revogad|convertid|reeditad|nota técnica"
)
_PUBLISHED = re.compile(
    r"(?i)(?:não substitui o (?:texto |original )?publicado n[oa]|^publicad[oa] (?:n[oa] (?:D\.?O|Diário)"
    r"|em)|^\(D\.?O\.?U)"
    rf"[^\d]{{0,70}}?({DATE})"
)
_OWN_NAME = re.compile(r"(?:Lei|Código|Estatuto|Marco) [^.,;:]{4,90}?(?= \(|\.?$)|(?<=\()[A-Z]{3,6}(?=\)\.?$)")
_INSTITUTES = re.compile(r"(?:Institui|Dispõe sobre) o ((?:Código|Estatuto|Marco) [^.,;:(]{4,70}?)(?: e dá|[.,;]|$)")
# The operator's name is often only a logo, but its cover page has this table.
_GRID_OPERATOR = re.compile(r"\bONS\b|(?i:procedimentos de rede)|Motivo da revisão\W+Data de aprovação")
_LATEST_PUBLICATION_DAYS = 366


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a document beyond its text."""

    url: str = ""
    heading: str = ""  # a gazette's title for the act
    issuer: str = ""  # a gazette's name for the body, such as "Ministério de Minas e Energia/Gabinete do Ministro"
    published_on: date | None = None  # the gazette's date
    norm: Norm | None = None  # a curator's correction, which overrules the text
    is_no_norm: bool = False  # also a curator's correction
    is_local: bool = False  # it comes from a state's or a town's gazette, whatever its address
    names: Mapping[str, Norm] = field(default_factory=dict)  # further popular names

    @property
    def site(self) -> tuple[str, str | None]:
        """As `authorities.site_of` gives it."""
        body, state = authorities.site_of(self.url)
        return ("", state or "") if self.is_local else (body, state)


@dataclass(frozen=True)
class Identity:
    """Which norm a document is. When `norm.urn` is None, a curator should be asked."""

    norm: Norm
    ementa: str = ""
    issuer: str = ""  # the words that say who made it, for that curator
    published_on: date | None = None
    names: tuple[str, ...] = ()  # the popular names that it gives itself


def identify(provisions: Sequence[Provision], hints: Hints) -> Identity | None:
    """Return None for a document that is not one norm: a news item, a list of laws, a bill, a whole gazette."""
    front = list(takewhile(lambda each: each.article is None, provisions[:HEADING_PROVISIONS]))
    lines = [line.strip() for each in front for line in each.text.split("\n")]
    at, norm = _heading(lines, provisions, hints)
    if hints.is_no_norm or not (norm := hints.norm or norm):
        return None
    after = lines[at + 1 :]
    enacts = next((n for n, line in enumerate(after) if _ENACTS.match(line)), len(after))
    formula = " ".join(_PURPOSE.split(line)[0][:300] for line in after[enacts : enacts + 2] if _ENACTS.match(line))
    letterhead = [line for line in lines[: max(at, 0)][-8:] if len(line) < 120]
    if not hints.norm and not norm.key:
        norm = _with_authority(norm, formula, letterhead, hints)
    wordings = (without_notes(line) for line in after[:enacts][:30] if not _NOT_EMENTA.match(line))
    sentences = [line for line in wordings if line.count(" ") >= 2 and not line.isupper()]
    struck = {without_notes(each.text) for each in front if not each.in_force}
    ementa = min(sentences, key=struck.__contains__, default="")
    if norm.kind in (CONSTITUTION, NR, SUBMODULE):
        ementa = ""
    names = _OWN_NAME.findall(ementa) if _OWN_NAME.match(ementa) else _INSTITUTES.findall(ementa)
    published_on = hints.published_on or _published_on(provisions, norm)
    return Identity(norm, ementa, formula or hints.issuer or " / ".join(letterhead[-3:]), published_on, tuple(names))


def _heading(lines: list[str], provisions: Sequence[Provision], hints: Hints) -> tuple[int, Norm | None]:
    found: list[tuple[int, Norm]] = []
    has_articles = any(each.article for each in provisions)
    for at, line in enumerate(lines):
        if re.match("(?i)(?:ante)?projeto de|proposta de emenda|minuta", line) and not found:
            return -1, None
        if norm := _headed(line):
            found.append((at, norm))
        elif not found and at < 12 and (series := _series_headed(line, lines, hints)):
            return at, series
        elif (
            not found and re.match("(?i)constituição da república federativa do brasil de 1988", line) and has_articles
        ):
            return at, FEDERAL_CONSTITUTION
    if not found:
        return -1, _headed(hints.heading)
    at, norm = next((each for each in found if lines[each[0]][:3].isupper()), found[0])
    is_enacted = has_articles or any(map(_ENACTS.match, lines[at + 1 : at + 6])) or bool(hints.heading)
    is_list = not has_articles and len({other[:2] for _, other in found}) > 2
    others = {name for each in provisions if each.article and each.path[:3].isupper() and (name := epigraph(each.path))}
    return (at, norm) if is_enacted and not is_list and len(others) < 2 else (-1, None)


def _headed(line: str) -> Norm | None:
    """Read a line that holds a norm's name and no sentence."""
    if not line[:1].isupper() or len(found := numbered(line)) != 1:
        return None
    norm, _, end, is_stated = found[0]
    rest = re.sub(r"\([^()]*\)", "", line[end:]).strip(" .*-–")
    if rest and not (line[:3].isupper() and len(rest) < 40) and not rest.startswith("Publicação Original"):
        return None
    return norm._replace(place="") if is_stated and not norm.authority else norm


def _series_headed(line: str, lines: list[str], hints: Hints) -> Norm | None:
    if (found := regulatory_norm(line)) and line.isupper():
        return found[0]
    at = line.lower().find("submódulo")
    if 0 <= at < 40 and (found := submodule(line, at)):
        front = " ".join(lines)
        is_grid = _GRID_OPERATOR.search(front) or authorities.site_of(hints.url)[0] == found[0].authority
        return found[0] if is_grid and not re.search("(?i)proret|regulação tarifária|prodist", front) else None
    return None


def _with_authority(norm: Norm, formula: str, letterhead: list[str], hints: Hints) -> Norm:
    site, site_state = hints.site
    # Who enacts it outweighs the letterhead, which a site may put above any law that it copies.
    for words in ([formula], [hints.issuer], letterhead):
        if any(map(_MUNICIPAL.search, words)) or norm.authority == MUNICIPAL:
            state = authorities.state_named(" ".join([formula, hints.issuer, *letterhead])) or site_state
            town = next(filter(None, map(_TOWN.search, [formula, hints.issuer, *letterhead])), None)
            is_known = state and town and norm.kind in LEGISLATION
            return norm._replace(authority=MUNICIPAL, place=f"br;{state};{slug(town[1])}" if town and is_known else "")
        if any(map(_STATE.search, words)):
            state = authorities.state_named(" ".join([*words, *letterhead])) or site_state or ""
            authority, place = authorities.sphere_of_state(state)
            return norm._replace(authority=authority, place=place if norm.kind in LEGISLATION else "")
        if norm.authority:
            continue
        if norm.kind in LEGISLATION:
            if any(map(_UNION.search, words)) and (site_state is None or words == [formula]):
                return norm._replace(authority=FEDERAL, place=BRAZIL)
        elif body := _body(words, formula):
            return norm._replace(authority=body, place=BRAZIL)
    if norm.authority:
        return norm
    known = WELL_KNOWN.get(norm[:2])
    if known and known.signed_on == norm.signed_on and site_state is None:
        return known
    is_sites_own = site and (site == FEDERAL) == (norm.kind in LEGISLATION) and not formula and norm.place
    return norm._replace(authority=site) if is_sites_own else norm


def _body(words: list[str], formula: str) -> str:
    if _UNIT.match(formula):  # a unit numbers its own acts, so the body above it is no answer
        return authorities.body_named(formula[2:], at_start=True) or (
            authorities.BODIES["RFB"]
            if "receita.federal.brasil" in slug(formula) and "ecret" in formula.lower()
            else ""
        )
    if words == [formula]:
        return authorities.body_named(formula) or authorities.body_of_acronyms(formula.rpartition(" ")[2])
    # The last name is the innermost unit; a minister's or a board's office is the body itself.
    units = [
        unit for line in words for unit in line.split("/") if not re.match("(?i) ?gabinete|diretoria colegiada", unit)
    ]
    return authorities.body_named(units[-1]) if units and not formula else ""


def _published_on(provisions: Sequence[Provision], norm: Norm) -> date | None:
    """Read the publisher's remark. A day before the signature is a misprint, and settles nothing."""
    for each in provisions:
        is_remark = "não substitui" in each.text or (each.article is None and each.text[:2] in ("(D", "Pu"))
        if is_remark and (found := _PUBLISHED.search(each.text)):
            day = date_of(found[1])
            if day and norm.signed_on and not 0 <= (day - norm.signed_on).days <= _LATEST_PUBLICATION_DAYS:
                return None
            return day
    return None
