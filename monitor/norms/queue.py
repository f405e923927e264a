"""The documents that wait for the pass, and which of them come first."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from ingestion import norms
from ingestion.db.claims import Claims
from ingestion.db.rows import insert_rows
from ingestion.legislative.keys import PREFIX
from ingestion.models import Change, Document, Source
from ingestion.reading import reader_signature
from ingestion.reading.model import Rules
from monitor.models import Detection, Run
from monitor.models.alerts import Subscription
from monitor.models.norms import Amendment, AnalysisClaim, Bill, DocumentNorm, PendingAnalysis
from monitor.norms import bills

# An alert waits for no more tries than these. The pass goes on trying, and sends its signals when it succeeds.
ATTEMPTS_AWAITED = 1
SMALL_BACKLOG = 200
STILL_NEWS = timedelta(days=30)

_ADD_OUTDATED = """
INSERT INTO norms_pendinganalysis (document_id)
SELECT document.id FROM ingestion_document document
JOIN unnest(%s::bigint[], %s::text[]) wanted (source, edition) ON wanted.source = document.source_id
LEFT JOIN norms_documentnorm known ON known.document_id = document.id
WHERE known.edition IS DISTINCT FROM wanted.edition AND (NOT starts_with(document.key, %s) OR document.key ~ %s)
  AND NOT EXISTS (SELECT FROM norms_pendinganalysis pending WHERE pending.document_id = document.id)
"""


def claims_on(pending: QuerySet[PendingAnalysis]) -> Claims[AnalysisClaim]:
    return Claims(AnalysisClaim, waiting=Document.objects.filter(pk__in=pending.values("document")))


# No alert leaves before its sync ends, so until then its changes need not take a worker from it.
_IN_A_RUNNING_SYNC = Exists(Detection.objects.filter(pk=OuterRef("change"), run__status=Run.Status.RUNNING))
URGENT = claims_on(PendingAnalysis.objects.filter(~_IN_A_RUNNING_SYNC, is_urgent=True))
ALL = claims_on(PendingAnalysis.objects.all())


def edition_of(rules: Rules) -> str:
    return f"{norms.NORMS_VERSION}:{reader_signature(rules)}"


def unhandled_changes() -> QuerySet[Any]:
    """The ids of the changes that the pass is about to handle, for use as in `exclude(change__in=...)`."""
    failing = AnalysisClaim.objects.filter(attempts__gt=ATTEMPTS_AWAITED).values("document")
    waiting = PendingAnalysis.objects.filter(change__isnull=False).exclude(document__in=failing)
    return waiting.values_list("change", flat=True)


def add_recorded(changes: Sequence[Change], **_: Any) -> None:
    """One statement for a sync's whole batch. A doubted page is read only if a curator approves it."""
    told = [change for change in _readable(changes) if not change.doubt]
    insert_rows([_pending(change, is_news=not change.baseline, is_urgent=not change.baseline) for change in told])


def add_decided(changes: Sequence[Change], **_: Any) -> None:
    """An approved text is news if the pass has not read it. A rejected one must be forgotten."""
    known = DocumentNorm.objects.filter(document__in=[change.document_id for change in changes])
    read = set(known.values_list("snapshot", flat=True))
    insert_rows(
        [
            _pending(each, is_news=each.status == Change.Status.APPLIED and each.snapshot_id not in read)
            for each in _readable(changes)
        ]
    )


def add_corrected(document: Document) -> None:
    """An act that arrived lately, and could tell no one for want of an identity, is still news."""
    arrivals = document.changes.filter(
        Q(doubt="") | Q(status=Change.Status.APPLIED),
        kind=Change.Kind.NEW,
        baseline=False,
        detected_at__gt=timezone.now() - STILL_NEWS,
    )
    is_told = arrivals.filter(amendments__isnull=False).exists()
    arrival = None if is_told else arrivals.values_list("pk", flat=True).first()
    PendingAnalysis.objects.create(document=document, change_id=arrival, is_urgent=True)


def add_all() -> None:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO norms_pendinganalysis (document_id) SELECT document_id FROM norms_documentnorm")


def add_shared(sources: Collection[int], **_: Any) -> None:
    """The acts and bills that these sources show along with others. Who sees them decides which rows they share."""
    acts = DocumentNorm.objects.filter(document__source__in=sources).values("norm")
    copies = DocumentNorm.objects.filter(norm__in=Amendment.objects.filter(act_norm__in=acts).values("act_norm"))
    shared = copies.filter(norm__in=copies.exclude(document__source__in=sources).values("norm"))
    keys = Document.objects.filter(source__in=sources, key__in=Bill.objects.values("key")).values("key")
    records = Document.objects.filter(key__in=keys)
    twins = records.filter(key__in=records.exclude(source__in=sources).values("key"))
    ids = {*shared.values_list("pk", flat=True), *twins.values_list("pk", flat=True)}
    insert_rows([PendingAnalysis(document_id=pk) for pk in sorted(ids)])


def add_outdated() -> None:
    """Those never read, as after an upgrade, and those read by another release or under other rules."""
    editions = {source.pk: edition_of(source.rules) for source in Source.objects.all()}
    with connection.cursor() as cursor:
        cursor.execute(_ADD_OUTDATED, [list(editions), list(editions.values()), PREFIX, bills.KEY.pattern])


def unread_candidates(amended: Collection[norms.Norm]) -> QuerySet[PendingAnalysis]:
    """The documents never yet read that may be one of these norms: all of a small backlog, or else the likely ones."""
    is_read = DocumentNorm.objects.filter(document=OuterRef("document")).exclude(snapshot=None)
    unread = PendingAnalysis.objects.filter(~Exists(is_read), change=None)
    if unread[: SMALL_BACKLOG + 1].count() <= SMALL_BACKLOG:
        return unread
    numbers = "|".join({r"\.?".join(norm.number.partition("-")[0]) for norm in amended})
    pattern = rf"(^|\D)0*({numbers})(\D|$)"
    followed = Subscription.objects.exclude(document=None).values("document")
    likely = Q(document__in=followed) | Q(document__title__regex=pattern) | Q(document__url__regex=pattern)
    return unread.filter(likely)


def _readable(changes: Iterable[Change]) -> list[Change]:
    """A removal leaves the last text standing: an act still amends after its gazette drops it."""
    return [
        change
        for change in changes
        if change.snapshot_id and (not change.document.key.startswith(PREFIX) or bills.KEY.match(change.document.key))
    ]


def _pending(change: Change, *, is_news: bool, is_urgent: bool = True) -> PendingAnalysis:
    return PendingAnalysis(
        document_id=change.document_id, change_id=change.pk if is_news else None, is_urgent=is_urgent
    )
