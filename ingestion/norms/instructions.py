"""Read the sentences by which an act amends, revokes and renumbers."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ingestion.norms.citations import Citation, Reference
from ingestion.norms.dates import DATE
from ingestion.norms.places import ARTICLE, address_from, names_of, path_of, read_places
from ingestion.reading.structure.address import CAPUT

_CHANGED = (
    r"(?:(?:acrescid|acrescentad|alterad|inclu[íi]d|inserid|substitu[íi]d|renumerad|modificad|suprimid|exclu[íi]d"
    r"|restabelecid|repristinad|sustad)[oa]s?|sem efeito|dada nova)"
)
_ORDERS = (
    r"(?:Alterar?|Incluir|Inserir|Acrescentar|Acrescer|Substituir|Renumerar|Excluir|Suprimir|Modificar|D(?:ar|á) nova"
    r"|(?:Dê|Acrescente|Acrescenta|Inclua|Inclui|Altere|Altera|Suprima|Renumere|Substitua)m?-se)\b"
)
REWORDS = re.compile(
    r"[Pp]ass(?:am?|ará|arão|ando) a (?:(?:vigorar|viger|vigir)(?! (?:a partir|na data)[^,:]*[.;]\s*$)"
    r"|ter (?:a seguinte|nova|as seguintes) redaç|ser (?:assim )?redigid)"
    r"|(?:vigorará|vigorarão) com a|seguintes? redaç|(?:substitua|acrescente|inclua|suprima|leia)m?-se"
)
_PASSIVE = re.compile(rf"\b(?:[Ff]icam?|[ÉéSs](?:ão)?) (?:assim )?{_CHANGED}")
_IMPERATIVE = re.compile(_ORDERS, re.I)
_QUOTATION = re.compile(r"[:.][ .]*\n(?= *[“\"«‘])|:[ .]*\n|: *(?=[“\"«])|\n(?=[“\"«])|(?<=redação): (?=Art|§)")
_REVOKES = re.compile(
    r"(?:^|(?<=[,;] )|(?<= e ))(?:(?:ficam?|ficando|são|é|estão"
    r"|consideram-se)(?:,[^:;]{3,90},)? (?:\w+mente |também |ainda )?"
    r"revogad[oa]s?|revog(?:am?|ando|uem?)-se|^revogar?|(?<=, )revogad[oa]s?|^declarar? (?:a revogação|revogad[oa]s?)"
    r"|fica declarada a revogação)\b(?! pel)",
    re.I,
)
_IS_REVOKED = re.compile(r",? (?:ficam?|são|é) revogad[oa]s?(?! pel)")
_IS_REWORDED = re.compile(r",? passa(?:m|rá|rão)? a ")
_FILLER = re.compile(
    r"(?:[\s,;:.]++|\([^()]*+\)|[-–] [A-Z][^,;]*+|[-–()]|(?:a partir d|em |no prazo d|após "
    rf"|na data d)[^;]*?(?:{DATE}|,|$)"
    r"|(?:tod[ao]s |quaisquer )?(?:as )?(?:demais )?disposições (?:em )?contrári[oa]s?"
    r"|(?:e|[oa]s?|[dn][oa]s?|aos?|à|bem como|assim como|ainda|também|\w+mente|em especial|na íntegra|seguintes?"
    r"|seus?|suas?|dispositivos|constantes|atual|aprovad[oa] pel[oa])\b)*+"
)
_PIECE = re.compile(
    r"(?i)\b[oa]s? (?:tabela|quadro|expressão|expressões|nota|linha|parte final)s?\b[^;]{0,80} (?:d[oa]|n[oa]) $"
)
_SOME_PROVISIONS = re.compile(r"(?<!tod[oa]s )\b[oa]s (?:dispositivos|disposições|artigos|normas) d[oa] $")
_RESUMES = re.compile(r"(?:;|, e|, bem como)(?: e)? (?:[oa]s? )$|; $")
_LIMITS = re.compile(
    r"(?i)\b(?:exceto|salvo|ressalvad|com exceção|à exceção|na parte|no que|quanto a|parcialmente|expressão)"
)
_RENUMBERS = re.compile(
    r"(?:\bnumerando|[Rr]e?numer(?:ando|ad[oa]s?|am?|e|ar))\b|transform(?:ando-se|ad[oa])|passa(?:ndo"
    r"|m)? (?:o|a ser|a con)"
)
_BECOMES = re.compile(
    r",? (?:(?:existente|vigente|fica|ficam|é|passa|passam|ser|o|os|r?e?numerad[oa]s?|transformad[oa]|constituir) )*"
    r"(?:como|para|em|a) (?:(?:ser|o|os|constituir|vigorar como) )*"
)
_NEW_NUMBER_FIRST = re.compile(r"(?i) ?ficam? renumerad[oa]s? (?:para|como) (?:os? )?([^,;:]+?),? (?:os?|as?) ")
_WORDS_IN = re.compile(r"\b(?:express(?:ão|ões)|termos?|palavras?) [“\"].* (?:[dn][oa]s?) $")
_WITHIN = re.compile(r"(?<!revogação )\b[DdNn][oa] $")
_RENUMBERED_PLACE = re.compile(r"§|[Pp]arágrafo|[Aa]rt|inciso|alínea")


def quotation_start(text: str, start: int, *, is_entry: bool = False) -> int:
    """Return where an amending sentence, or an entry listed under one, gives way to its quotation; else the end."""
    for found in _QUOTATION.finditer(text, start):
        if is_entry or amends(text[start : found.start()]):
            return found.end()
    return len(text)


def amends(sentence: str) -> bool:
    return bool(_IMPERATIVE.match(sentence) or REWORDS.search(sentence) or _PASSIVE.search(sentence))


def is_object(text: str, start: int, reference: Reference) -> bool:
    """Tell "Fica alterado o art. 5º da Lei…" from "Fica alterado o prazo de que trata o art. 5º da Lei…"."""
    if _WORDS_IN.search(text, start, reference.start) or _NEW_NUMBER_FIRST.match(text, start):
        return True
    before = _PASSIVE.sub("", text[start : reference.start])
    order = _IMPERATIVE.match(before)
    before = re.sub(r"redação|ementa|texto|tabela|quadro|vigência", "", before[order.end() if order else 0 :].lower())
    return bool(_FILLER.fullmatch(before))


def names_a_place(entry: str) -> bool:
    """Whether a list's entry opens as "o § 1º do artigo 5º:" does, with a quotation after it."""
    opening = re.match(r"(?:a?[oa]s? |às? )?", entry, re.I)
    return bool(opening and read_places(entry, opening.end())[0] and _QUOTATION.search(entry))


def container(text: str, references: Sequence[Reference]) -> Reference | None:
    """Return the norm of "Ficam revogados, na Lei nº 1, os arts. 3º e 4º", which holds what is revoked."""
    for norm, following in pairwise(references):
        is_whole = len(norm.citations) == 1 and not (norm.citations[0].target or norm.citations[0].is_internal)
        is_listed = _FILLER.fullmatch(_REVOKES.sub("", text[norm.end : following.start]))
        is_outside_in = following.names_norm and text[norm.end : following.start] == ", "  # "a Lei nº 1, art. 3º"
        if is_whole and is_listed and (is_outside_in or _WITHIN.search(text, 0, norm.start)):
            is_its_own = all(each.is_internal or each.norm == norm.citations[0].norm for each in following.citations)
            return norm if is_its_own and following.citations else None
    return None


def revocation_start(text: str, start: int, references: Sequence[Reference]) -> int | None:
    """Return where the list of what a sentence revokes begins."""
    if found := _REVOKES.search(text[start:]):
        is_participle = found[0].lower().startswith("revogad")
        return None if is_participle and "em vigor" not in text and "vigorar" not in text else start + found.end()
    return start if references and _IS_REVOKED.match(text, references[0].end) else None


def revoked(text: str, start: int, references: Sequence[Reference]) -> Iterator[tuple[Citation, bool]]:
    """As `listed`, short of what the sentence goes on to reword: "…, e o art. 3º passa a vigorar assim:"."""
    reworded = next((each for each in references if each.start >= start and _IS_REWORDED.match(text, each.end)), None)
    return listed(text, start, [each for each in references if not reworded or each.start < reworded.start])


def listed(text: str, start: int, references: Sequence[Reference]) -> Iterator[tuple[Citation, bool]]:
    """Yield what a sentence lists from a position on, and whether only in part. Norms that describe it are skipped."""
    objects: list[tuple[Reference, bool]] = []
    is_listing = True
    for reference in references:
        if reference.start >= start:
            gap = text[start : reference.start]
            is_next = is_listing and _FILLER.fullmatch(gap if objects else gap.lower())
            is_whole = not any(each.target for each in reference.citations)
            is_piece = bool(_PIECE.search(gap) or (is_whole and _SOME_PROVISIONS.search(gap)))
            is_listing = bool(is_next or is_piece or (objects and _RESUMES.search(gap)))
            if is_listing and not (objects and _is_apposition(reference, objects[-1][0], gap)):
                objects.append((reference, is_piece))
            start = reference.end
    for at, (reference, is_piece) in enumerate(objects):
        later = [each for each, _ in objects[at + 1 :]]
        after = text[reference.end : later[0].start if later else len(text)]
        is_partial = is_piece or is_limited(re.split(r", que |;", after)[0])
        owner = next((each.citations[0] for each in later if each.names_norm and each.citations), None)
        for citation in reference.citations:
            # A remark came between these provisions and their norm, so that norm is only likely.
            if citation.is_internal and not reference.names_norm and owner and owner.address:
                yield citation._replace(norm=owner.norm, is_internal=owner.is_internal), True
            else:
                yield citation, is_partial


def _is_apposition(reference: Reference, before: Reference, gap: str) -> bool:
    """In "o art. 5º da Lei nº 8.078, de 1990 (CDC)", the second name adds nothing to the list."""
    if any(each.target for each in reference.citations):
        return False
    is_same = [each.norm for each in reference.citations] == [each.norm for each in before.citations[-1:]]
    return is_same or "aprovad" in gap or gap.rstrip().endswith(("(", "-", "–"))


def renumbered(text: str, start: int, subject: Sequence[Citation]) -> Iterator[tuple[str | None, str | None]]:
    """Yield the old and the new path of what a sentence renumbers; the new one is None when it does not say."""
    if not (verb := _RENUMBERS.search(text, start)):
        return
    outer = next((names_of(each.address) for each in subject if each.address.article), {})
    parts = next((each.address.parts for each in subject if each.address.article), ())
    position, is_read = start, False
    if first := _NEW_NUMBER_FIRST.match(text, start):  # "Fica renumerado para § 1º o parágrafo único do art. 5º"
        new, _ = read_places(first[1], 0)
        moved = [each.address for each in subject if each.start >= first.end() and each.address.article]
        if new and len(new) == len(moved):
            for address, place in zip(moved, new, strict=True):
                kept = {level: name for level, name in names_of(address).items() if level < min(place.names)}
                yield path_of(address), path_of(address_from(kept | place.names, parts))
            return
    while opening := _RENUMBERED_PLACE.search(text, position):
        old, end = read_places(text, opening.start())
        cited = [each for each in subject if opening.start() <= each.start < end]
        becomes = _BECOMES.match(text, max([end, *(each.end for each in cited)])) if old else None
        new, position = read_places(text, becomes.end()) if becomes else ([], max(end, opening.end()))
        if len(old) != len(new) or position < verb.start():
            continue
        for before, after in zip(old, new, strict=True):
            names = {level: name for level, name in outer.items() if level < min(before.names)} | before.names
            if ARTICLE in names and max(after.names) == max(names) and CAPUT not in after.names.values():
                is_read = True
                yield path_of(address_from(names, parts)), path_of(address_from(names | after.names, parts))
    if not is_read and "numer" in verb[0]:
        yield path_of(address_from(outer, parts).whole) or None, None


def is_limited(sentence: str) -> bool:
    return bool(_LIMITS.search(sentence))
