"""Whether each source that a clipping covers was verified in its period. Only then may it say "nothing"."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from monitor.alerts import waking
from monitor.alerts.routing import reach
from monitor.collectors.connectors.dou_acts import DOU_CONNECTORS
from monitor.models import Connection, Detection, Run
from monitor.models.alerts import Subscription

START_DELAY = timedelta(minutes=1)  # within which a sync scheduled for the clipping's own time has started


class Standing(models.TextChoices):
    VERIFIED = "VERIFIED", _("verificada")
    UNFINISHED = "UNFINISHED", _("a verificação está atrasada ou ainda não terminou")
    NOT_CHECKED = "NOT_CHECKED", _("não foi verificada neste período")
    FAILED = "FAILED", _("a última verificação falhou")
    PARTIAL = "PARTIAL", _("a última verificação foi parcial")
    FIRST_CAPTURE = "FIRST_CAPTURE", _("fez neste período a captura inicial, que não entra no clipping")
    ARCHIVED = "ARCHIVED", _("está arquivada")


class Coverage(NamedTuple):
    sources: dict[int, tuple[Standing, datetime | None]]  # each with the end of its last sync
    lacking: list[str]  # sections that a subscription asks for and none of its sources collects
    has_no_source: bool  # true if any one of the subscriptions has none

    @property
    def is_unfinished(self) -> bool:
        return any(standing == Standing.UNFINISHED for standing, _at in self.sources.values())


def coverage_of(subscriptions: Sequence[Subscription], since: datetime, due_at: datetime) -> Coverage:
    known = list(
        Connection.objects.select_related("monitoring__last_sync").defer("cursor", "monitoring__last_sync__state")
    )
    covered = [(each, [source for source in known if _covers(each, source)]) for each in subscriptions]
    sources = {source.pk: source for _each, found in covered for source in found}
    syncs = Run.objects.filter(connection__in=sources, kind=Run.Kind.SYNC)
    running = syncs.filter(status=Run.Status.RUNNING, started_at__lte=due_at + START_DELAY)
    # Read after the sources, so that a sync that ends in between is seen to be unrouted.
    unfinished = set(running.values_list("connection", flat=True))
    unfinished |= set(waking.unrouted().filter(run__connection__in=sources).values_list("run__connection", flat=True))
    first = Detection.objects.filter(run__in=syncs.filter(finished_at__gt=since), change__baseline=True)
    captured = set(first.values_list("run__connection", flat=True).distinct())
    standings = {}
    for pk, source in sources.items():
        next_at = source.monitoring.next_check_at
        is_unfinished = pk in unfinished or (next_at is not None and next_at <= due_at)
        standing = Standing.UNFINISHED if is_unfinished else _standing(source, since, is_first=pk in captured)
        standings[pk] = standing, source.monitoring.last_check_at
    lacking = {section for each, found in covered if found for section in _lacking_sections(each, found)}
    return Coverage(standings, sorted(lacking), not all(found for _each, found in covered))


def lacks_gazette(subscription: Subscription) -> bool:
    """Whether it wants only acts, and no source that it covers collects them, or a section that it names."""
    if not subscription.wants_only_acts:
        return False
    gazettes = Connection.objects.filter(connector__in=DOU_CONNECTORS).defer("cursor")
    covered = [source for source in gazettes if _covers(subscription, source)]
    return not covered or bool(_lacking_sections(subscription, covered))


def _covers(subscription: Subscription, source: Connection) -> bool:
    is_named = bool(subscription.connection_id or subscription.document_id)
    return (
        reach.covers(subscription, source)
        and (is_named or not source.archived_at)
        and (not subscription.wants_only_acts or source.connector in DOU_CONNECTORS)
    )


def _standing(source: Connection, since: datetime, *, is_first: bool) -> Standing:
    last = source.monitoring.last_sync
    if source.archived_at:
        return Standing.ARCHIVED
    if last is None or last.finished_at is None or last.finished_at <= since:
        return Standing.NOT_CHECKED
    if last.status in (Run.Status.COMPLETED, Run.Status.NO_CHANGES):
        return Standing.FIRST_CAPTURE if is_first else Standing.VERIFIED
    return Standing.PARTIAL if last.status == Run.Status.PARTIAL else Standing.FAILED


def _lacking_sections(subscription: Subscription, sources: Sequence[Connection]) -> set[str]:
    collected = {section for source in sources for section in source.options.get("sections", ())}
    return {section[:3] for section in subscription.sections if section.startswith("do")} - collected
