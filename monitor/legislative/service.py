"""Finding the records related to a legislator, a bill or a vote, and exporting any table as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.text import capfirst, slugify
from django.utils.translation import gettext as _

from ingestion.legislative.bills import with_bill
from ingestion.legislative.models import Ballot, Legislator, Matter, Step, Vote
from monitor.common.batching import batches
from monitor.common.spreadsheets import csv_response

BILL = "matter_designation"
BALLOTS_PER_BATCH = 10_000
_OF_VOTE = ("source", "source_id", "held_on", "subject")
_OF_BALLOT = ("legislator_source_id", "name", "party", "state", "choice", "stated")
_PATHS = {
    Ballot: (*(f"vote__{name}" for name in _OF_VOTE), *_OF_BALLOT, BILL),
    Step: ("matter__source", "matter__designation", "occurred_at", "body", "kind", "description", "text_url"),
}


class _Column(NamedTuple):
    heading: str
    labels: dict[object, str]  # for a column of codes


def ballots_of(legislator: Legislator) -> QuerySet[Ballot]:
    ballots = Ballot.objects.filter(legislator_source_id=legislator.source_id, vote__source=legislator.source)
    return with_bill(ballots).select_related("vote").order_by("-vote__held_on", "-id")


def votes_on(matter: Matter) -> QuerySet[Vote]:
    return Vote.objects.filter(source=matter.source, matter_source_id=matter.source_id).order_by("-held_on", "-id")


def matter_of(vote: Vote) -> Matter | None:
    return Matter.objects.filter(source=vote.source, source_id=vote.matter_source_id).first()


def export(rows: QuerySet[Any], name: str = "") -> StreamingHttpResponse:
    """The rows as CSV, in the words of the screens. Votes must come from `with_bill`."""
    meta = rows.model._meta
    own = [field.name for field in meta.concrete_fields if field.editable and not field.is_relation]
    paths = _PATHS.get(rows.model) or ([*own, BILL] if rows.model is Vote else own)
    columns = [_column(rows.model, path) for path in paths]
    lines = _labelled(_ballot_rows(rows) if rows.model is Ballot else rows.values_list(*paths).iterator(), columns)
    return csv_response(f"{name or meta.verbose_name_plural}.csv", [column.heading for column in columns], lines)


def export_steps(matter: Matter) -> StreamingHttpResponse:
    """A bill's steps as CSV, oldest first."""
    return export(matter.steps.all(), f"tramitacao-{slugify(matter.designation.replace('/', ' '))}")


def _ballot_rows(ballots: QuerySet[Any]) -> Iterator[Sequence[object]]:
    """Reads each vote once for a batch of ballots. If a vote is deleted meanwhile, its ballots are left out."""
    for batch in batches(ballots.values_list("vote", *_OF_BALLOT).iterator(), BALLOTS_PER_BATCH):
        named = with_bill(Vote.objects.filter(pk__in={row[0] for row in batch})).values_list("pk", *_OF_VOTE, BILL)
        votes = {pk: (of_vote, bill) for pk, *of_vote, bill in named}
        for vote_id, *of_ballot in batch:
            if vote_id in votes:
                of_vote, bill = votes[vote_id]
                yield [*of_vote, *of_ballot, bill]


def _labelled(rows: Iterable[Sequence[object]], columns: Sequence[_Column]) -> Iterator[list[object]]:
    coded = [(position, column.labels) for position, column in enumerate(columns) if column.labels]
    for row in map(list, rows):
        for position, labels in coded:
            row[position] = labels.get(row[position], row[position])
        yield row


def _column(model: Any, path: str) -> _Column:
    if heading := {BILL: _("Proposição"), "vote__source_id": _("Código da votação")}.get(path):
        return _Column(heading, {})
    relation, _separator, name = path.rpartition("__")
    field = (model._meta.get_field(relation).related_model if relation else model)._meta.get_field(name)
    return _Column(str(capfirst(field.verbose_name)), {code: str(label) for code, label in field.flatchoices})
