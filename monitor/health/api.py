"""/healthz, and the Prometheus metrics. Those are read from Postgres and Redis, so every server process agrees."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector
from rest_framework.request import Request

from monitor.api.base import ApiView
from monitor.common.faults import root_causes
from monitor.health import service
from monitor.models import Outcome, Run
from monitor.models.alerts import Delivery, Incident
from monitor.models.alerts.incidents import open_incidents


@csrf_exempt
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    alive = service.parts_alive()
    faults = root_causes(alive)
    if not faults:
        return JsonResponse({"status": "ok", "alive": list(alive)})
    report = {
        "status": "down",
        "cause": faults[0].part,
        "detail": " ".join(fault.problem for fault in faults),
        "failing": [part for part in alive if not alive[part]],
    }
    return JsonResponse(report, status=503, json_dumps_params={"ensure_ascii": False})


class Gauges(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _labelled("up", "1 while the part gives signs of life.", "part", service.parts_alive())
        queues, overdue = service.queues(), service.overdue_sources()
        sizes, ages = ({name: backlog[column] for name, backlog in queues.items()} for column in (0, 1))
        yield _labelled("queue_depth", "Items that are due and wait for a worker.", "queue", sizes)
        yield _labelled("queue_age_seconds", "How long the oldest of them has been due.", "queue", ages)
        yield GaugeMetricFamily("datta_sources_due", "Sources whose check is due and has not started.", overdue.size)
        yield GaugeMetricFamily("datta_schedule_lag_seconds", "How late the latest of them is.", overdue.age)
        yield _counted("runs_running", "Runs under way.", service.running(), "kind", Run.Kind.values)
        ended = [status for status in Run.Status.values if status != Run.Status.RUNNING]
        yield _counted("runs_last_hour", "Runs ended in the last hour.", service.recent_runs(), "status", ended)
        checks = service.recent_checks()
        yield _counted("checks_last_hour", "URLs checked in the last hour.", checks, "outcome", Outcome.values)
        yield _counted("deliveries", "Messages in the log.", Delivery.objects.all(), "status", Delivery.Status.values)
        yield _counted("incidents_open", "Open incidents.", open_incidents(), "kind", Incident.Kind.values)


@extend_schema(exclude=True)
class MetricsView(ApiView):
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(generate_latest(Gauges()), CONTENT_TYPE_PLAIN_0_0_4)


def _counted(name: str, meaning: str, rows: QuerySet[Any], field: str, values: Iterable[str]) -> GaugeMetricFamily:
    """Every value gets a series, so that none vanishes at zero."""
    counts = dict(rows.order_by().values_list(field).annotate(Count(field)))
    return _labelled(name, meaning, field, dict.fromkeys(values, 0) | counts)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"datta_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
