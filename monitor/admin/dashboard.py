"""The home page: what to review, what is wrong, and what comes next."""

from collections import Counter
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.core.cache import cache
from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import pgettext

from ingestion.models import Change
from monitor.accounts.role_checks import require
from monitor.accounts.roles import VIEW
from monitor.accounts.visibility import hidden_now
from monitor.alerts.routing.reach import nobody_is_told
from monitor.common.dates import start_of_day
from monitor.models import Connection, Monitoring, Run, Sync
from monitor.models.alerts.incidents import open_incidents
from monitor.sources.admin.condition import Health, with_health
from monitor.triage import inbox
from monitor.triage.models import Triage
from monitor.ui.base import user_of
from monitor.ui.change_lists import TO_REVIEW

ROWS = 8
DAYS_OF_SOURCES = 5
DAYS = 30
PAST_DAYS_CACHE_SECONDS = 600


class Bar(NamedTuple):
    day: date
    total: int
    troubled: int
    height: int  # both in hundredths of the tallest bar
    troubled_height: int


class Chart(NamedTuple):
    bars: list[Bar]
    total: int
    troubled: int


def dashboard(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    require(request, VIEW)
    context["title"] = pgettext("menu", "Início")
    if not Connection.objects.exists():
        return context
    sources = with_health(Connection.objects.filter(archived_at=None))
    health = {Health(value): count for value, count in sources.order_by().values_list("health").annotate(n=Count("*"))}
    worst = sources.select_related("monitoring").only("name", "monitoring__last_check_at").order_by("health", "-pk")
    coming = Monitoring.objects.exclude(next_check_at=None).select_related("connection").order_by("next_check_at")
    return context | {
        "has_sources": True,
        "nobody_is_told": nobody_is_told(),
        "first": inbox.first()[:ROWS],
        "days": inbox.latest_days(DAYS_OF_SOURCES),
        "mine": Triage.objects.filter(assignee=user_of(request)).open().listed()[:ROWS],
        "overdue": Triage.objects.overdue().count(),
        "to_review": Change.objects.filter(TO_REVIEW).count(),
        "pending": Change.objects.filter(status=Change.Status.PENDING).count(),
        "incidents": open_incidents().select_related("connection")[:ROWS],
        "incident_count": open_incidents().count(),
        "sources": [(source, Health(source.health)) for source in worst[:ROWS]],
        "source_count": sum(health.values()),
        "healthy": health.get(Health.HEALTHY, 0),
        "paused": health.get(Health.PAUSED, 0),
        "unhealthy": sum(count for state, count in health.items() if state.is_bad),
        "coming": coming[:5],
        **_activity(timezone.localdate()),
    }


def _activity(today: date) -> dict[str, Chart]:
    days = [today - timedelta(ago) for ago in reversed(range(DAYS))]
    start, midnight = start_of_day(days[0]), start_of_day(today)
    changes = Change.objects.filter(baseline=False, detected_at__gte=start).order_by()
    changed = Counter(dict(changes.values_list(TruncDate("detected_at")).annotate(n=Count("*"))))
    # Cached: a month of syncs is hundreds of thousands of rows, and past days hardly change.
    past = Sync.objects.filter(started_at__gte=start, started_at__lt=midnight)
    key = f"syncs-before-{today}-{hash(hidden_now())}"
    syncs = cache.get_or_set(key, lambda: _by_day(past), PAST_DAYS_CACHE_SECONDS) or []
    total, troubled = Counter[date](), Counter[date]()
    for day, status, count in syncs + _by_day(Sync.objects.filter(started_at__gte=midnight)):
        total[day] += count
        troubled[day] += count if status in (Run.Status.FAILED, Run.Status.PARTIAL) else 0
    return {"change_chart": _chart(days, changed, Counter()), "sync_chart": _chart(days, total, troubled)}


def _by_day(syncs: QuerySet[Sync]) -> list[tuple[date, str, int]]:
    return list(syncs.order_by().values_list(TruncDate("started_at"), "status").annotate(n=Count("*")))


def _chart(days: list[date], total: Counter[date], troubled: Counter[date]) -> Chart:
    tallest = max(total.values(), default=0)

    def height(count: int) -> int:
        return max(100 * count // tallest, 4) if count else 0

    bars = [Bar(day, total[day], troubled[day], height(total[day]), height(troubled[day])) for day in days]
    return Chart(bars, total.total(), troubled.total())
