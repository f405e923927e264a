"""The coverage report: what was checked, found, alerted and reviewed for one source in one period."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db.models import Case, Prefetch, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.models import Change
from ingestion.versions.history import parse_moment
from monitor.collectors.site.ledger import State
from monitor.common.batching import batches
from monitor.common.dates import start_of_day
from monitor.common.typed_values import about
from monitor.models import Check, Connection, Run, Sync
from monitor.models.alerts import Delivery, Incident
from monitor.models.runs import UNVERIFIED
from monitor.proof.gaps import COMPLETE, TOLERANCE, Coverage, Gap
from monitor.proof.schedule_history import EVER, SchedulePeriod, schedule_periods_of_each
from monitor.sources.api.runs import with_urls
from monitor.sources.link_report import LinkReport
from monitor.triage.api import with_triage

DEFAULT_DAYS = 30
RUNS_PER_QUERY = 50
WRITTEN_ON_A_CHANGE = ("notes__author", "triage_steps__actor", "triage_steps__assignee")

T = TypeVar("T")


class Checks:
    """The checks of some runs, newest first. A page is found from the runs' totals, which avoids a slow OFFSET."""

    def __init__(self, totals: Sequence[tuple[int, int]], rows: QuerySet[Check]) -> None:
        self._totals = [(run_id, total) for run_id, total in totals if total]
        self._rows = with_urls(rows).order_by("-run_id", "-id")

    def __len__(self) -> int:
        return sum(total for _run_id, total in self._totals)

    def __getitem__(self, window: slice) -> list[Check]:
        start, stop, _step = window.indices(len(self))
        run_ids, passed, skipped = [], 0, 0
        for run_id, total in self._totals:
            if passed >= stop:
                break
            passed += total
            if passed <= start:
                skipped = passed
            else:
                run_ids.append(run_id)
        return list(self._rows.filter(run__in=run_ids)[start - skipped : stop - skipped])

    def __iter__(self) -> Iterator[Check]:
        return self._all(self._rows)

    def values(self, *fields: str) -> Iterator[Any]:
        """Each check as a tuple: a year has too many to build model instances for."""
        return self._all(self._rows.values_list(*fields))

    def _all(self, rows: QuerySet[Check, T]) -> Iterator[T]:
        for run_ids in batches((run_id for run_id, _total in self._totals), RUNS_PER_QUERY):
            yield from rows.filter(run__in=run_ids).iterator()


@dataclass
class Report:
    connection: Connection
    start: datetime
    end: datetime
    made_at: datetime

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.connection.monitoring.timezone)

    def file_name(self, kind: str) -> str:
        first, last = (moment.astimezone(self.zone).date() for moment in (self.start, self.end))
        return f"{kind}-fonte-{self.connection.pk}-{first}-a-{last}"

    @cached_property
    def schedules(self) -> list[SchedulePeriod]:
        return [
            replace(period, start=max(period.start, self.start), end=min(period.end, self.end))
            for period in self._all_schedules
            if period.start < self.end and period.end > self.start
        ]

    @cached_property
    def coverage(self) -> Coverage:
        syncs = Sync.objects.filter(connection=self.connection)
        earlier = syncs.filter(status__in=COMPLETE, finished_at__lt=self.start).values_list("finished_at", flat=True)
        ended = syncs.filter(finished_at__range=(earlier.first() or EVER, self.end + TOLERANCE))
        endings: Any = ended.order_by("finished_at").values_list("finished_at", "status")
        return Coverage(self._all_schedules, list(endings), self.start, self.end, self.made_at)

    @cached_property
    def links(self) -> dict[State, int]:
        """The links by state, as they are now. They are shown because a complete sync skips those left out."""
        return LinkReport(self.connection).counts

    @property
    def gaps(self) -> list[Gap]:
        return self.coverage.gaps[::-1]

    @property
    def runs(self) -> QuerySet[Run]:
        """Syncs and reconciliations that were running at any time in the period."""
        runs = self.connection.runs.filter(_lasted_until("finished_at", self.start), started_at__lte=self.end)
        labels = {"status_label": _label("status", Run.Status), "trigger_label": _label("trigger", Run.Trigger)}
        return runs.select_related("triggered_by").defer("state").annotate(**labels)

    @cached_property
    def statuses(self) -> Counter[str]:
        """How the period's syncs ended."""
        return Counter(status for _id, kind, status, *_pages in self._totals if kind == Run.Kind.SYNC)

    @cached_property
    def checks(self) -> Checks:
        return Checks([(run_id, checked) for run_id, *_, checked, _failed in self._totals], Check.objects.all())

    @cached_property
    def unverified(self) -> Checks:
        totals = [(run_id, failed) for run_id, *_, failed in self._totals]
        return Checks(totals, Check.objects.filter(outcome__in=UNVERIFIED))

    @property
    def detected(self) -> QuerySet[Change]:
        return Change.objects.filter(document__source=self.connection.pk, detected_at__range=(self.start, self.end))

    @property
    def changes(self) -> QuerySet[Change]:
        changes = self.detected.select_related("document", "decided_by", "reviewed_by").defer("provisions", "links")
        return with_triage(changes).prefetch_related(_deliveries(), *WRITTEN_ON_A_CHANGE)

    @property
    def incidents(self) -> QuerySet[Incident]:
        lasted = _lasted_until("resolved_at", self.start)
        incidents = Incident.objects.filter(lasted, connection=self.connection, opened_at__lte=self.end)
        return incidents.prefetch_related(_deliveries())

    @cached_property
    def summary(self) -> dict[str, int]:
        news = self.detected.filter(baseline=False)
        return {
            "syncs": self.statuses.total(),
            "syncs_complete": sum(self.statuses[status] for status in COMPLETE),
            "syncs_partial": self.statuses[Run.Status.PARTIAL],
            "syncs_failed": self.statuses[Run.Status.FAILED],
            "checks": len(self.checks),
            "checks_unverified": len(self.unverified),
            "changes": news.count(),
            "changes_told": news.filter(deliveries__status=Delivery.Status.SENT).values("pk").distinct().count(),
            "changes_reviewed": news.exclude(reviewed_at=None).count(),
        }

    @cached_property
    def _all_schedules(self) -> list[SchedulePeriod]:
        return schedule_periods_of_each([self.connection])[self.connection.pk]

    @cached_property
    def _totals(self) -> list[tuple[int, str, str, int, int]]:
        totals = list(self.runs.values_list("id", "kind", "status", "pages_checked", "pages_failed"))
        if totals and totals[0][2] == Run.Status.RUNNING:  # its totals are written when it ends
            checks = Check.objects.filter(run=totals[0][0])
            totals[0] = (*totals[0][:3], checks.count(), checks.filter(outcome__in=UNVERIFIED).count())
        return totals


def report_for(connection: Connection, start: str = "", end: str = "") -> Report:
    """Dates are whole days in the source's time zone. Raises ValidationError.

    By default the period ends now, and starts 30 days earlier or when the source was registered.
    """
    zone, now = connection.monitoring.timezone, timezone.now()
    last = min(_moment("end", end, zone), now) if end else now
    if start:
        first = _moment("start", start, zone)
    else:
        day = last.astimezone(ZoneInfo(zone)).date() - timedelta(days=DEFAULT_DAYS - 1)
        first = start_of_day(day, ZoneInfo(zone))
        first = connection.created_at if first < connection.created_at < last else first
    if first >= last:
        raise ValidationError({"start": _("O início deve ser anterior ao fim, e não pode estar no futuro.")})
    return Report(connection, first, last, now)


def each(rows: Any) -> Iterator[Any]:
    """Every row of one of a report's lists, without holding them all."""
    return rows.iterator(chunk_size=500) if isinstance(rows, QuerySet) else iter(rows)


def _moment(field: str, text: str, zone: str) -> datetime:
    with about(field):
        # In UTC, because two times of one zone subtract as if its clocks never moved.
        return parse_moment(text, zone, end_of_day=field == "end").astimezone(UTC)


def _label(field: str, choices: type[TextChoices]) -> Case:
    """Django's `get_…_display` would translate all the labels again for each row."""
    return Case(*(When(**{field: value}, then=Value(str(label))) for value, label in choices.choices))


def _lasted_until(field: str, moment: datetime) -> Q:
    return Q(**{f"{field}__gte": moment}) | Q(**{field: None})


def _deliveries() -> Any:
    return Prefetch("deliveries", Delivery.objects.order_by("id"))
