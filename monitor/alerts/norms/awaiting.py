"""The alerts of legal texts wait a moment for the norms' pass. What it finds later is told in a follow-up."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Now

from ingestion.legislative.keys import PREFIX
from ingestion.models import Change
from monitor.alerts import waking
from monitor.models import Detection
from monitor.models.alerts import NormFollowUp
from monitor.models.norms import Norm, PendingAnalysis
from monitor.norms.queue import unhandled_changes

LONGEST_WAIT = timedelta(seconds=5)
# A known norm, a bill, or a text with a first article. If anything else amends a norm, the follow-up tells of it.
_MAY_CONCERN_A_NORM = (
    Q(change__document__identity__norm__isnull=False)
    | Q(change__document__key__startswith=PREFIX)
    | Q(change__provisions__contains=[{"article": "1"}])
)


def without_awaited(detections: QuerySet[Detection]) -> QuerySet[Detection]:
    """Leave out each run that waits, and the later runs of its source, which must not overtake it."""
    just_closed = Q(run__finished_at__range=(Now() - LONGEST_WAIT, Now() + LONGEST_WAIT))  # clocks differ a little
    awaited = detections.filter(just_closed, _MAY_CONCERN_A_NORM, change__in=unhandled_changes())
    for source_id, run_id in awaited.values_list("run__connection").annotate(first=Min("run")).order_by():
        detections = detections.exclude(run__connection=source_id, run__gte=run_id)
    return detections


def unread_among(detections: Sequence[Detection]) -> set[int]:
    """Ask before reading what the pass found, so that nothing falls between the two."""
    pending = PendingAnalysis.objects.filter(change__in=[detection.pk for detection in detections])
    return set(pending.values_list("change", flat=True))


def follow_up(change_ids: Collection[int]) -> None:
    NormFollowUp.objects.bulk_create(NormFollowUp(change_id=pk) for pk in change_ids)


def on_finding(change: Change, norm: Norm | None = None, **_: Any) -> None:
    """Runs in the pass's transaction, so a crash keeps both the finding and its follow-up, or neither."""
    NormFollowUp.objects.create(change=change, former_norm=norm)
    waking.call()
