"""Where what a house shows differs from what is stored."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Count
from django.utils.translation import gettext as _

from ingestion.legislative import models, records, wording
from ingestion.legislative.projection import rows_of
from ingestion.legislative.records import Record
from ingestion.legislative.storing import Capture, RecordStore
from monitor.models import Finding

Drift = tuple[Record, Finding]


def drift(store: RecordStore, captures: Sequence[Capture]) -> Iterator[Drift]:
    if not captures:
        return
    shown = store.shown(capture.record.source_id for capture in captures)
    rows = {record_id: (pk, digest) for record_id, pk, digest in _rows(store, shown)}
    counted = _counted([pk for pk, _digest in rows.values()]) if store.kind == "vote" else {}
    for capture in captures:
        record, history = capture.record, shown.get(capture.record.source_id)
        if history is None:
            yield record, finding(Finding.Kind.MISSING, record, wording.title_of(record))
        elif not store.shows(history, capture):
            stored = store.records([record.source_id])[record.source_id]
            yield record, finding(Finding.Kind.DIFFERENT, record, wording.difference(stored, record).summary)
        elif history.unapplied:
            continue
        elif record.source_id not in rows:
            yield record, finding(Finding.Kind.MISSING, record, _("Está no histórico, mas falta na tabela."))
        elif isinstance(record, records.Vote) and rows[record.source_id][1] == capture.snapshot.original.pk:
            yield from _miscounted(record, counted.get(rows[record.source_id][0], {}))


def finding(kind: Finding.Kind, record: Record, detail: str) -> Finding:
    return Finding(kind=kind, subject=wording.name_of(record), detail=detail)


def extras(store: RecordStore, record_ids: Sequence[str]) -> list[Drift]:
    stored = store.records(record_ids).values()
    return [(record, finding(Finding.Kind.EXTRA, record, wording.title_of(record))) for record in stored]


def _rows(store: RecordStore, record_ids: Iterable[str]) -> list[tuple[str, int, str]]:
    return list(rows_of(store.house, store.kind, record_ids).values_list("source_id", "pk", "digest"))


def _counted(vote_ids: Sequence[int]) -> dict[int, dict[str, int]]:
    """Each vote's totals, counted again from the table of ballots."""
    found: dict[int, dict[str, int]] = {}
    ballots = models.Ballot.objects.filter(vote__in=vote_ids).order_by()
    for vote_id, choice, count in ballots.values_list("vote", "choice").annotate(Count("pk")):
        found.setdefault(vote_id, {})[choice] = count
    return found


def _miscounted(record: records.Vote, counted: dict[str, int]) -> Iterator[Drift]:
    if counted != Counter(models.Ballot.CHOICE_BY_WORD[ballot.choice] for ballot in record.ballots):
        yield record, finding(Finding.Kind.DIFFERENT, record, _("Os votos na tabela não somam o placar da fonte."))
