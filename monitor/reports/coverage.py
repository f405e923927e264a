"""Whether each source was covered in a period, by the rules of its own coverage report, for many sources at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from django.utils.translation import gettext as _

from monitor.models import Connection, Sync
from monitor.models.alerts import Incident
from monitor.proof.gaps import COMPLETE, TOLERANCE, Coverage, Ending
from monitor.proof.schedule_history import schedule_periods_of_each
from monitor.proof.service import batches
from monitor.proof.wording import length_in_words

SOURCES_PER_QUERY = 200
# These say nothing of whether the source was read.
_HARMLESS = (Incident.Kind.DIVERGENT, Incident.Kind.CHANNEL_FAILING, Incident.Kind.FEED_REVOKED)


@dataclass
class SourceCoverage:
    source: Connection
    percent: float
    checked_at: datetime | None  # the last complete sync, up to the period's end
    doubts: list[str]  # every reason why it cannot be called covered

    @property
    def is_covered(self) -> bool:
        return not self.doubts


def coverage_of(
    sources: Iterable[Connection], start: datetime, end: datetime, now: datetime
) -> Iterator[SourceCoverage]:
    for some in batches(iter(sources), SOURCES_PER_QUERY):
        schedules, endings = schedule_periods_of_each(some), _endings(some, start, end)
        incidents = _incidents(some, start, end)
        for source in some:
            coverage = Coverage(schedules[source.pk], endings[source.pk], start, end, now)
            ended = [ending for ending in endings[source.pk] if ending[0] <= end]
            checked_at = max((at for at, status in ended if status in COMPLETE), default=None)
            doubts = [*_gaps_in_words(coverage), *_other_doubts(coverage, ended, checked_at, start)]
            yield SourceCoverage(source, coverage.percent, checked_at, doubts + sorted(incidents[source.pk]))


def _gaps_in_words(coverage: Coverage) -> Iterator[str]:
    by_cause: dict[Any, Any] = {}
    for gap in coverage.gaps:
        by_cause[gap.cause] = by_cause[gap.cause] + gap.length if gap.cause in by_cause else gap.length
    return (f"{cause.label} ({length_in_words(length)})" for cause, length in by_cause.items())


def _other_doubts(
    coverage: Coverage, ended: Sequence[Ending], checked_at: datetime | None, start: datetime
) -> Iterator[str]:
    """A schedule with no gap proves nothing if it asked for no check, or if a later check failed."""
    if checked_at is None or checked_at < start:
        yield _("Nenhuma verificação completa no período")
    elif not coverage.gaps and ended[-1][1] not in COMPLETE:
        yield _("A última verificação do período não foi completa")


def _endings(sources: Sequence[Connection], start: datetime, end: datetime) -> dict[int, list[Ending]]:
    """A source has one sync at a time, so their ids are in the order of their ends."""
    before = Sync.objects.filter(connection=OuterRef("pk"), status__in=COMPLETE, finished_at__lt=start)
    chosen = Connection.objects.filter(pk__in=[source.pk for source in sources])
    firsts = chosen.values_list("pk", Subquery(before.order_by("-pk").values("pk")[:1]))
    since = reduce(or_, (Q(connection=pk, pk__gte=first or 0) for pk, first in firsts), Q(pk__in=[]))
    syncs: Any = Sync.objects.filter(since, finished_at__lte=end + TOLERANCE).order_by("finished_at")
    endings = defaultdict(list)
    for pk, at, status in syncs.values_list("connection", "finished_at", "status"):
        endings[pk].append((at, status))
    return endings


def _incidents(sources: Sequence[Connection], start: datetime, end: datetime) -> dict[int, set[str]]:
    lasted = Incident.objects.filter(Q(resolved_at=None) | Q(resolved_at__gte=start), opened_at__lte=end)
    found = defaultdict(set)
    for pk, kind in lasted.filter(connection__in=sources).exclude(kind__in=_HARMLESS).values_list("connection", "kind"):
        found[pk].add(_("Incidente: %s") % Incident.Kind(kind).label)
    return found
