"""Say in one line what an act does, and which norms a bill would amend."""

import re
from collections.abc import Mapping, Sequence

from ingestion.diff.summary import count, shorten
from ingestion.norms.amendment import Amendment, AmendmentKind
from ingestion.norms.citations import Citations, Scope
from ingestion.norms.mentions import Mentions
from ingestion.norms.norm import CONSTITUTION, NR, SUBMODULE, Norm
from ingestion.reading.structure.labels import article_name

ARTICLES_NAMED, NORMS_NAMED = 4, 2
_MASCULINE = ("decreto", "despacho", "provimento", SUBMODULE)
_VERB = re.compile(
    r"(?i)\b(?:(?P<amends>(?:alter|acrescent|revog|modific|renumer)(?:am?|ar|ando)|acresce|inclui|insere"
    r"|suprime|nova redação)"
    r"|regulamenta|dispõe|dispor|institui|cria|susta|estabelece|nos termos|de que tratam?|previst[oa]s?|referid[oa]s?"
    r"|instituíd[oa]s?|com base|na forma|para (?!o |a )\w+r|a fim de)\b"
)
_DESCRIPTION = re.compile(r"[“\"][^“”\"]*[”\"]|\bque,? (?!trata)\w+")
_NEXT_NORM = re.compile(r"(?:[,;]|[,;]? e) (?:d?[oa]s?|à|ao|n[oa]) $")


def summarise(amendments: Sequence[Amendment]) -> str:
    """As in "Altera os arts. 27 e 29 da Lei nº 8.666, de 1993; revoga a Lei nº 9.781, de 1999"."""
    groups: dict[tuple[str, str], list[Amendment]] = {}
    for each in amendments:
        groups.setdefault(("revoga" if _revokes_whole(each) else "altera", each.norm.name), []).append(each)
    phrases = []
    for verb in ("altera", "revoga"):
        objects = [_objects(group) for (own, _), group in groups.items() if own == verb]
        if len(objects) > NORMS_NAMED:
            objects[NORMS_NAMED - 1 :] = [
                f"{'' if verb == 'altera' else 'no todo ou em parte '}mais {len(objects) - NORMS_NAMED + 1} normas"
            ]
        if objects:
            phrases.append(f"{verb} {', e '.join(objects)}")
    line = "; ".join(phrases)
    if any(each.is_provisional for each in amendments):
        line = f"em caráter provisório, {line}"
    return shorten(line[:1].upper() + line[1:])


def _revokes_whole(amendment: Amendment) -> bool:
    return amendment.kind is AmendmentKind.REVOKED and not amendment.address.inner


def _objects(amendments: list[Amendment]) -> str:
    norm = amendments[0].norm
    the = "o" if norm.kind.startswith(_MASCULINE) and norm.kind not in (NR, CONSTITUTION) else "a"
    articles = list(dict.fromkeys(each.address.article for each in amendments if each.address.article))
    if not articles or any(each.target is None and _revokes_whole(each) for each in amendments):
        targets = list(dict.fromkeys(each.target for each in amendments))
        is_whole = None in targets or not _revokes_whole(amendments[0])
        return f"{the} {norm.name}" if is_whole else f"parte d{the} {norm.name}"
    names = [article_name(article).removeprefix("Art. ") for article in articles]
    if len(names) > ARTICLES_NAMED:
        what = count(len(names), "artigo")
    else:
        what = f"o art. {names[0]}" if len(names) == 1 else f"os arts. {', '.join(names[:-1])} e {names[-1]}"
    is_transitional = all((each.article or "").startswith("ADCT") for each in amendments)
    return f"{what} do ADCT" if is_transitional else f"{what} d{the} {norm.name}"


def norms_amended_by(ementa: str, names: Mapping[str, Norm] | None = None, *, is_federal: bool = True) -> list[Norm]:
    """Return the norms that a bill's ementa says it amends or revokes, and not those that it merely cites."""
    citations = Citations(Mentions(None, is_local_site=not is_federal, names=names), list(names or ()))
    norms: dict[object, Norm] = {}
    position, amends, is_listing = 0, False, False
    for reference in citations.read(0, "", ementa, range(len(ementa)), Scope(None), None):
        if not reference.names_norm:
            continue
        gap = ementa[position : reference.start]
        position = reference.end
        verbs = list(_VERB.finditer(_DESCRIPTION.sub(" dispõe ", gap)))
        if verbs and not (is_listing and not verbs[-1]["amends"] and _NEXT_NORM.search(gap)):
            amends = bool(verbs[-1]["amends"])
        elif is_listing:
            amends = amends or bool(_NEXT_NORM.search(gap))
        is_listing |= amends
        for each in reference.citations if amends else ():
            if each.norm:
                norms.setdefault(each.norm.key or each.norm, each.norm)
    return list(norms.values())
