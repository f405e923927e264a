"""Finding matters, votes and ballots by the bill that they are about, and naming that bill."""

from typing import Any

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Coalesce

from ingestion.legislative.designations import Designation, find_designation
from ingestion.legislative.keys import Key
from ingestion.legislative.models import Ballot, House, Matter, Vote
from ingestion.models import Document


def designation_in(typed: str) -> tuple[Designation | None, str]:
    return find_designation(typed, lambda word: Matter.objects.filter(kind=word).exists())


def with_bill(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Annotate votes or ballots with `matter_designation`, since the Câmara's votes give only their matter's id."""
    named: QuerySet[Any] = rows.annotate(matter_designation=_of_ballot() if rows.model is Ballot else _of_vote())
    return named


def _of_vote() -> Coalesce:
    matter = Matter.objects.filter(source=OuterRef("source"), source_id=OuterRef("matter_source_id"))
    stated = Case(When(source=House.SENADO, then=F("subject")), default=Value(""), output_field=TextField())
    return Coalesce(Subquery(matter.order_by().values("designation")), stated)


def _of_ballot() -> Subquery:
    """Not a join, which Django would keep when it only counts or skips millions of ballots."""
    return Subquery(with_bill(Vote.objects.filter(pk=OuterRef("vote"))).order_by().values("matter_designation"))


def bill_voted_in(document: Document) -> str:
    """The designation of the bill, if this record is a vote of the Câmara's, which is numbered within its matter."""
    if not document.key.startswith(str(Key(House.CAMARA, "vote"))):
        return ""
    key = Key.parse(document.key)
    # Not through the vote's row, which does not exist while its first version awaits approval.
    matters = Matter.objects.filter(source=key.house, source_id=key.record_id.partition("-")[0])
    return matters.values_list("designation", flat=True).first() or ""


def designated(model: type[Matter | Vote], bill: Designation) -> Q:
    """Match the bill itself, or the votes on it. The searched text starts with the designation or the subject."""
    own = _written(bill, "^")
    if model is Matter:
        return own
    matters = list(Matter.objects.filter(own).values_list("source", "source_id"))
    for house in House.values:
        own |= Q(source=house, matter_source_id__in=[record_id for source, record_id in matters if source == house])
    return own


def concerning(rows: QuerySet[Any], bill: Designation) -> QuerySet[Any]:
    """Match the bill, its votes, and whatever cites it."""
    if rows.model is Ballot:
        return rows.filter(vote__in=concerning(Vote.objects.all(), bill).values("pk"))
    written = _written(bill, r"(^|[^\w/.])")
    return rows.filter(written if rows.model is Matter else written | designated(Vote, bill))


def exact_first(rows: QuerySet[Any], bill: Designation) -> QuerySet[Any]:
    """Order the rows so that those which only cite the bill go last. Ballots keep their order."""
    if rows.model is Ballot:
        return rows
    rank = Case(When(designated(rows.model, bill), 0), default=1)
    return rows.order_by(rank, *(rows.query.order_by or rows.model._meta.ordering))


def _written(bill: Designation, start: str) -> Q:
    """The trigram index cannot use the whole pattern, so it is given the number's last digits first.

    Under three digits make a trigram only with what surrounds them.
    """
    digits = str(bill.number)[-3:]
    indexed = digits if len(digits) == 3 else rf"(^|[ 0\n(-]){digits}([ /,.;:)\n-]|$)"
    return Q(searched__regex=indexed) & Q(searched__regex=start + bill.pattern)
