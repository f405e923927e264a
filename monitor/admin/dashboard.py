"""The home page: what to review, what is wrong, and what comes next."""

from collections import Counter
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.contrib.postgres.aggregates import ArrayAgg
from django.contrib.postgres.fields import ArrayField
from django.core.cache import cache
from django.db.models import Count, DateTimeField, Func, IntegerField, Q, QuerySet, Value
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
    sources = with_health(Connection.objects.filter(archived_at=None)).order_by().values_list("health")
    groups = sources.annotate(n=Count("*"), newest=_first_ids())
    by_health = {Health(value): (count, ids) for value, count, ids in groups}
    health = {state: count for state, (count, _ids) in by_health.items()}
    worst = [(pk, state) for state, (_count, ids) in sorted(by_health.items()) for pk in ids][:ROWS]
    listed = Connection.objects.select_related("monitoring").only("name", "monitoring__last_check_at")
    named = listed.in_bulk([pk for pk, _state in worst])
    coming = Monitoring.objects.exclude(next_check_at=None).select_related("connection").order_by("next_check_at")
    today = timezone.localdate()
    days = [today - timedelta(ago) for ago in reversed(range(DAYS))]
    return context | {
        "has_sources": True,
        "nobody_is_told": nobody_is_told(),
        "first": inbox.first()[:ROWS],
        "days": inbox.latest_days(DAYS_OF_SOURCES),
        "mine": Triage.objects.filter(assignee=user_of(request)).open().listed()[:ROWS],
        "overdue": Triage.objects.overdue().count(),
        "pending": Change.objects.filter(status=Change.Status.PENDING).count(),
        "incidents": open_incidents().select_related("connection")[:ROWS],
        "incident_count": open_incidents().count(),
        "sources": [(named[pk], state) for pk, state in worst if pk in named],
        "source_count": sum(health.values()),
        "healthy": health.get(Health.HEALTHY, 0),
        "paused": health.get(Health.PAUSED, 0),
        "unhealthy": sum(count for state, count in health.items() if state.is_bad),
        "coming": coming[:5],
        "sync_chart": _syncs(days),
        **_changes(days),
    }


def _first_ids() -> Func:
    return Func(ArrayAgg("pk", order_by="-pk"), template=f"(%(expressions)s)[:{ROWS}]")


def _changes(days: list[date]) -> dict[str, Any]:
    """One query for the chart and the count, since for a member each checks the context of every change."""
    recent = Q(baseline=False, detected_at__gte=start_of_day(days[0]))
    by_day = Change.objects.filter(recent | TO_REVIEW).order_by().values_list(_position("detected_at", days))
    rows = list(by_day.annotate(found=Count("pk", filter=recent), waiting=Count("pk", filter=TO_REVIEW)))
    found = Counter({days[position - 1]: count for position, count, _waiting in rows if position})
    return {"to_review": sum(row[2] for row in rows), "change_chart": _chart(days, found, Counter())}


def _syncs(days: list[date]) -> Chart:
    today = days[-1]
    # Cached: a month of syncs is hundreds of thousands of rows, and past days hardly change.
    past = Sync.objects.filter(started_at__gte=start_of_day(days[0]), started_at__lt=start_of_day(today))
    key = f"syncs-before-{today}-{hash(hidden_now())}"
    syncs = cache.get_or_set(key, lambda: _by_day(past, days), PAST_DAYS_CACHE_SECONDS) or []
    total, troubled = Counter[date](), Counter[date]()
    for position, status, count in syncs + _by_day(Sync.objects.filter(started_at__gte=start_of_day(today)), days):
        total[days[position - 1]] += count
        troubled[days[position - 1]] += count if status in (Run.Status.FAILED, Run.Status.PARTIAL) else 0
    return _chart(days, total, troubled)


def _by_day(syncs: QuerySet[Sync], days: list[date]) -> list[tuple[int, str, int]]:
    return list(syncs.order_by().values_list(_position("started_at", days), "status").annotate(n=Count("*")))


def _position(field: str, days: list[date]) -> Func:
    """Of a moment's day among these, from 1; 0 if it is earlier. It costs half as much as finding the local date."""
    midnights = Value([start_of_day(day) for day in days], ArrayField(DateTimeField()))
    return Func(field, midnights, function="width_bucket", output_field=IntegerField())


def _chart(days: list[date], total: Counter[date], troubled: Counter[date]) -> Chart:
    tallest = max(total.values(), default=0)

    def height(count: int) -> int:
        return max(100 * count // tallest, 4) if count else 0

    bars = [Bar(day, total[day], troubled[day], height(total[day]), height(troubled[day])) for day in days]
    return Chart(bars, total.total(), troubled.total())
