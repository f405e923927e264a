"""The changes to review: first those that matter, then the others by source and day."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from django.db.models import Case, Count, IntegerField, Max, Q, QuerySet, When
from django.db.models.functions import TruncDate
from django.utils import timezone

from ingestion.models import Change, Source
from monitor.common.dates import start_of_day
from monitor.models.norms import Amendment, DocumentNorm
from monitor.triage.models import Priority, SubscriptionMatch, Triage, Verdict
from monitor.ui.change_lists import TO_REVIEW, listed_changes

FEWEST_COLLAPSED = 4
LATEST_GROUPED = 1000
_CONSTITUTIONAL_AMENDMENT = "urn:lex:br:federal:emenda.constitucional:"


@dataclass
class Day:
    """What one source brought on one day, apart from the changes that come first."""

    source_id: int
    source_name: str
    on: date
    total: int
    changes: list[Change] = field(default_factory=list)  # left empty when it is collapsed

    @property
    def is_collapsed(self) -> bool:
        return self.total >= FEWEST_COLLAPSED


def first() -> QuerySet[Change]:
    """Each has its `priority`."""
    ranked = _rows().filter(TO_REVIEW).annotate(priority=_priority())
    return ranked.filter(priority__isnull=False).order_by("priority", "-pk")


def days() -> QuerySet[Any]:
    """The latest first. Give a slice of it to `with_changes`."""
    grouped = _others(Change.objects.all()).values_list("document__source", TruncDate("detected_at"))
    counted: QuerySet[Any] = grouped.annotate(total=Count("*"), last_id=Max("pk"))
    return counted.order_by("-last_id")


def latest_days(count: int) -> list[Day]:
    """It groups only the days of the latest changes, so that a long backlog does not slow the home page."""
    latest = Change.objects.filter(TO_REVIEW, baseline=False).order_by("-detected_at")
    oldest = latest.values_list("detected_at", flat=True)[LATEST_GROUPED:].first()
    recent = days().filter(detected_at__gte=start_of_day(timezone.localdate(oldest)))[:count] if oldest else None
    return with_changes(recent or days()[:count])


def with_changes(rows: Iterable[Any]) -> list[Day]:
    rows = list(rows)
    names = dict(Source.objects.filter(pk__in=[row[0] for row in rows]).values_list("pk", "name"))
    found = [Day(source_id, names[source_id], on, total) for source_id, on, total, _last_id in rows]
    wanted = Q(pk__in=[])
    for day in found:
        wanted |= Q() if day.is_collapsed else _of(day.source_id, day.on)
    changes = defaultdict(list)
    for change in _others(_rows()).filter(wanted):
        changes[change.document.source_id, timezone.localdate(change.detected_at)].append(change)
    for day in found:
        day.changes = changes[day.source_id, day.on]
    return found


def of_day(source_id: int, on: date) -> QuerySet[Change]:
    return _others(_rows()).filter(_of(source_id, on))


def after(change: Change) -> int | None:
    """The id of the next change to review, in the inbox's order. From the last one it starts over."""
    leading = list(first().values_list("pk", flat=True))
    others = _others(Change.objects.exclude(pk=change.pk)).values_list("pk", flat=True)
    if change.pk in leading:
        at = leading.index(change.pk)
        return _head(leading[at + 1 :]) or others.first() or _head(leading[:at])
    is_waiting = Change.objects.filter(TO_REVIEW, pk=change.pk).exists()
    if leading and not is_waiting:
        return _head(leading)
    return others.filter(pk__lt=change.pk).first() or _head(leading) or others.first()


def _head(ids: Sequence[int]) -> int | None:
    return ids[0] if ids else None


def _rows() -> QuerySet[Change]:
    return listed_changes().select_related("triage__assignee")


def _others(changes: QuerySet[Change]) -> QuerySet[Any]:
    return changes.filter(TO_REVIEW).alias(priority=_priority()).filter(priority__isnull=True)


def _priority() -> Case:
    """Each condition is a set that Postgres reads once, however many changes wait."""
    norms = DocumentNorm.objects.filter(norm__isnull=False)
    amending = Amendment.objects.filter(announced_by__isnull=False, norm__in=norms.values("norm"))
    constitutional = norms.filter(norm__key__startswith=_CONSTITUTIONAL_AMENDMENT)
    conditions = {
        **{
            priority: Q(pk__in=SubscriptionMatch.objects.filter(priority=priority).values("change"))
            for priority in (Priority.PROVISION, Priority.QUERY, Priority.FOLLOWED)
        },
        Priority.AFFECTED: Q(document__in=Triage.objects.filter(verdict=Verdict.AFFECTS).values("change__document")),
        Priority.AMENDS: Q(pk__in=amending.values("announced_by")),
        Priority.NORM: ~Q(kind=Change.Kind.NEW) & Q(document__in=norms.values("pk")),
        Priority.CONSTITUTION: Q(document__in=constitutional.values("pk")),
    }
    return Case(*(When(test, then=rank.value) for rank, test in conditions.items()), output_field=IntegerField())


def _of(source_id: int, on: date) -> Q:
    return Q(
        document__source=source_id, detected_at__gte=start_of_day(on), detected_at__lt=start_of_day(on + timedelta(1))
    )
