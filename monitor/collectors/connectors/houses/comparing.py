"""Where what a house shows differs from what is stored."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Count
from django.utils.translation import gettext as _

from ingestion.legislative import models, records, wording
from ingestion.legislative.keeping import Capture, Shelf
from ingestion.legislative.projection import rows_of
from ingestion.legislative.records import Record
from monitor.models import Finding

Drift = tuple[Record, Finding]


def drift(shelf: Shelf, captures: Sequence[Capture]) -> Iterator[Drift]:
    shown = shelf.shown(capture.record.source_id for capture in captures)
    rows = {source_id: (pk, digest) for source_id, pk, digest in _rows(shelf, shown)}
    for capture in captures:
        record, history = capture.record, shown.get(capture.record.source_id)
        if history is None:
            yield record, finding(Finding.Kind.MISSING, record, wording.title_of(record))
        elif not shelf.shows(history, capture):
            stored = shelf.records([record.source_id])[record.source_id]
            yield record, finding(Finding.Kind.DIFFERENT, record, wording.difference(stored, record).summary)
        elif history.unapplied:
            continue
        elif record.source_id not in rows:
            yield record, finding(Finding.Kind.MISSING, record, _("Está no histórico, mas falta na tabela."))
        elif rows[record.source_id][1] == capture.snapshot.original.pk:
            yield from _miscounted(record, rows[record.source_id][0])


def finding(kind: Finding.Kind, record: Record, detail: str) -> Finding:
    return Finding(kind=kind, subject=wording.name_of(record), detail=detail)


def extras(shelf: Shelf, source_ids: Sequence[str]) -> list[Drift]:
    stored = shelf.records(source_ids).values()
    return [(record, finding(Finding.Kind.EXTRA, record, wording.title_of(record))) for record in stored]


def _rows(shelf: Shelf, source_ids: Iterable[str]) -> list[tuple[str, int, str]]:
    return list(rows_of(shelf.house, shelf.kind, source_ids).values_list("source_id", "pk", "digest"))


def _miscounted(record: Record, row_id: int) -> Iterator[Drift]:
    """The vote's totals, counted again from the table of ballots."""
    if not isinstance(record, records.Vote):
        return
    counted = models.Ballot.objects.filter(vote=row_id).order_by().values_list("choice").annotate(Count("pk"))
    if dict(counted) != Counter(models.Ballot.CHOICE_BY_WORD[ballot.choice] for ballot in record.ballots):
        yield record, finding(Finding.Kind.DIFFERENT, record, _("Os votos na tabela não somam o placar da fonte."))
