"""Finding documents by what people call them: their title, address or source, or their norm's name or number."""

from django.db.models import Q, QuerySet

from ingestion import norms
from ingestion.models import Document, Source
from ingestion.norms.norm import FEDERAL, LEGISLATION, norm_of_urn, slug
from ingestion.norms.popular_names import TYPED_NAMES
from ingestion.search.spellings import number_and_year
from monitor.models.norms import DocumentNorm, Norm, PopularName

MOST_DOCUMENTS = 100
MOST_WORDS = 20


def documents_called(typed: str, documents: QuerySet[Document]) -> QuerySet[Document]:
    """Those whose title, address and source have every word, and those of a norm so named."""
    typed = " ".join(typed.replace("\0", " ").split()[:MOST_WORDS])
    if not typed:
        return documents
    worded = Q(*map(_has_word, [typed.strip('"')] if typed[0] == typed[-1] == '"' else typed.split()))
    digits = typed.replace(".", "")
    meant = norms.Norm("", digits) if digits.isdecimal() else number_and_year(typed)
    meant = meant or norms.parse_norm(typed, TYPED_NAMES)
    numbered = documents_of(meant, Document.objects.all()) if meant else []
    return documents.filter(worded | Q(pk__in=[*numbered, *_popularly_named(slug(typed))]))


def documents_of(meant: norms.Norm, documents: QuerySet[Document]) -> list[int]:
    """The documents that may be this norm, likeliest first. One whose issuer is unsure goes by the name it gives."""
    digits = meant.number.partition("-")[0]
    spelled = f"{int(digits[:18]):,}".replace(",", ".") if digits.isdecimal() else digits
    identities = DocumentNorm.objects.filter(document__in=documents.values("pk"))
    numbered = list(Norm.objects.filter(key__endswith=f";{meant.number}").values_list("pk", flat=True))
    unsure = Q(state=DocumentNorm.State.UNSURE) & (Q(name__contains=spelled) | Q(name__startswith="Constituição"))
    found = []
    for pk, urn, name in identities.filter(Q(norm__in=numbered) | unsure).values_list("pk", "norm__urn", "name"):
        held = norm_of_urn(urn) if urn else _unsure(name)
        if held and _may_be(meant, held):
            found.append((held, pk))
    # "Resolução 414" is the resolução normativa, unless there is a plain resolução of that number.
    found = [each for each in found if each[0].kind == meant.kind] or found
    found.sort(key=lambda each: (*_standing(each[0]), -each[1]))
    return [pk for _held, pk in found[:MOST_DOCUMENTS]]


def _unsure(name: str) -> norms.Norm | None:
    """Reading a name presumes an authority, which is just what is not known."""
    norm = norms.parse_norm(name)
    return norm._replace(authority="", place="") if norm else None


def _may_be(meant: norms.Norm, held: norms.Norm) -> bool:
    """A law typed with no authority is read as federal, so a state's or a town's law of that number is let in too."""
    is_presumed = meant.authority == FEDERAL and meant.kind in LEGISLATION and not meant.signed_on
    year = held.year if meant.year and held.year and meant.year == held.year % 100 else meant.year
    if is_presumed or not meant.authority:
        meant = meant._replace(authority="", place="")
    is_of_kind = not meant.kind or f"{held.kind}.".startswith(f"{meant.kind}.")
    return is_of_kind and meant._replace(kind=held.kind, year=year).may_be(held)


def _standing(norm: norms.Norm) -> tuple[bool, bool, int]:
    return norm.authority != FEDERAL, not norm.kind.startswith("lei"), -(norm.year or 0)


def _has_word(word: str) -> Q:
    sources = list(Source.objects.filter(name__unaccent__icontains=word).values_list("pk", flat=True))
    return Q(title__unaccent__icontains=word) | Q(url__icontains=word) | Q(source__in=sources)


def _popularly_named(words: str) -> list[int]:
    """The documents of the norms that have a name with a word that begins so."""
    if not words:
        return []
    shipped = [norm.key for name, norm in norms.POPULAR_NAMES.items() if f".{words}" in f".{slug(name)}"]
    named = PopularName.objects.filter(Q(slug__startswith=words) | Q(slug__contains=f".{words}")).values("norm")
    identities = DocumentNorm.objects.filter(Q(norm__key__in=shipped) | Q(norm__in=named))
    return list(identities.values_list("pk", flat=True))
