"""Whether each source was covered in a period, by the rules of its own coverage report, for many sources at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Protocol

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from monitor.common.batching import batches
from monitor.models import Connection, Sync
from monitor.models.alerts import Incident
from monitor.proof.gaps import COMPLETE, TOLERANCE, Coverage, Ending
from monitor.proof.schedule_history import Cause, Registered, schedule_periods_of_each
from monitor.proof.wording import length_in_words

SOURCES_PER_QUERY = 1000
# These say nothing of whether the source was read.
_HARMLESS = (Incident.Kind.DIVERGENT, Incident.Kind.CHANNEL_FAILING, Incident.Kind.FEED_REVOKED)


class ListedSource(Registered, Protocol):
    name: str
    context_id: int
    context__name: str


@dataclass
class SourceCoverage:
    source: ListedSource
    percent: float
    checked_at: datetime | None  # the last complete sync, up to the period's end
    doubts: list[str]  # every reason why it cannot be called covered

    @property
    def is_covered(self) -> bool:
        return not self.doubts


def listed(sources: QuerySet[Connection]) -> QuerySet[Any]:
    """Rows of `ListedSource`. Making ten thousand model instances would take as long as judging them."""
    return sources.values_list("pk", "name", "created_at", "context_id", "context__name", named=True)


def coverage_of(
    sources: Iterable[ListedSource], start: datetime, end: datetime, now: datetime
) -> Iterator[SourceCoverage]:
    labels = {cause: str(cause.label) for cause in Cause}
    unchecked = _("Nenhuma verificação completa no período")
    unfinished = _("A última verificação do período não foi completa")
    for some in batches(iter(sources), SOURCES_PER_QUERY):
        ids = [source.pk for source in some]
        schedules, incidents = schedule_periods_of_each(some), _incidents(ids, start, end)
        endings = _endings(ids, start, end)
        for source in some:
            coverage = Coverage(schedules[source.pk], endings[source.pk], start, end, now)
            ended = [ending for ending in endings[source.pk] if ending[0] <= end]
            checked_at = next((at for at, status in reversed(ended) if status in COMPLETE), None)
            doubts = [f"{labels[cause]} ({length_in_words(length)})" for cause, length in _by_cause(coverage).items()]
            # A schedule with no gap proves nothing if it asked for no check, or if a later check failed.
            if checked_at is None or checked_at < start:
                doubts.append(unchecked)
            elif not coverage.gaps and ended[-1][1] not in COMPLETE:
                doubts.append(unfinished)
            yield SourceCoverage(source, coverage.percent, checked_at, doubts + sorted(incidents[source.pk]))


def _by_cause(coverage: Coverage) -> dict[Cause, timedelta]:
    lengths: defaultdict[Cause, timedelta] = defaultdict(timedelta)
    for gap in coverage.gaps:
        lengths[gap.cause] += gap.length
    return lengths


def _endings(source_ids: Sequence[int], start: datetime, end: datetime) -> dict[int, list[Ending]]:
    """A source has one sync at a time, so their ids are in the order of their ends."""
    before = Sync.objects.filter(connection=OuterRef(OuterRef("pk")), status__in=COMPLETE, finished_at__lt=start)
    first = Coalesce(Subquery(before.order_by("-pk").values("pk")[:1]), 0)
    syncs = Sync.objects.filter(connection=OuterRef("pk"), pk__gte=first, finished_at__lte=end + TOLERANCE)
    columns = (ArraySubquery(syncs.order_by("finished_at", "pk").values(name)) for name in ("finished_at", "status"))
    rows = Connection.objects.filter(pk__in=source_ids).order_by().values_list("pk", *columns)
    return {pk: list(zip(times, statuses, strict=True)) for pk, times, statuses in rows}


def _incidents(source_ids: Sequence[int], start: datetime, end: datetime) -> dict[int, set[str]]:
    lasted = Incident.objects.filter(Q(resolved_at=None) | Q(resolved_at__gte=start), opened_at__lte=end)
    found = defaultdict(set)
    words = {kind: _("Incidente: %s") % label for kind, label in Incident.Kind.choices}
    harmful = lasted.filter(connection__in=source_ids).exclude(kind__in=_HARMLESS)
    for pk, kind in harmful.values_list("connection", "kind"):
        found[pk].add(words[kind])
    return found
