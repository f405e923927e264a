from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from monitor.common import heartbeat
from monitor.common.faults import root_causes
from monitor.models import Job, Monitoring, Run
from monitor.models.alerts import Incident
from tests.support.api import api_as, registered
from tests.support.engine import add_source
from tests.support.pages import law

PARTS = (heartbeat.SCHEDULER, *heartbeat.QUEUES)


@pytest.mark.parametrize(
    ("silent", "status", "cause"),
    [
        ((), 200, None),
        (("ingest",), 503, "worker:ingest"),
        (PARTS[1:], 503, "worker:control"),
        (PARTS, 503, "scheduler"),
    ],
)
def test_health_names_the_root_cause(db, silent, status, cause):
    for part in set(PARTS) - set(silent):
        heartbeat.beat(part)
    response = Client().get("/healthz")
    assert (response.status_code, response.json().get("cause")) == (status, cause)


def test_a_dead_store_is_blamed_for_the_silence_of_the_rest(db):
    alive = dict.fromkeys(heartbeat.status(), False) | {"database": True}
    assert [fault.part for fault in root_causes(alive)] == ["redis"]


def test_metrics_leave_out_runs_dated_by_a_clock_that_ran_ahead(transactional_db, origin):
    add_source(origin.serve("/lei", law()), max_depth=0)
    client, counted = api_as("viewer"), 'datta_runs_last_hour{status="COMPLETED"} 1.0'
    assert counted in client.get("/metrics").text
    Run.objects.update(finished_at=timezone.now() + timedelta(days=400))
    assert counted not in client.get("/metrics").text


def test_metrics_count_work_and_delay(transactional_db, origin):
    checked = add_source(origin.serve("/lei", law()), max_depth=0)
    registered()
    ten_minutes_ago = timezone.now() - timedelta(minutes=10)
    Job.objects.update(not_before=ten_minutes_ago)
    Monitoring.objects.update(next_check_at=ten_minutes_ago)
    Incident.objects.create(topic="teste", kind="BLOCKED", connection=checked)
    families = text_string_to_metric_families(api_as("viewer").get("/metrics").text)
    found = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    expected = {
        ("datta_up", "database"): 1,
        ("datta_up", "scheduler"): 0,
        ("datta_queue_depth", "fetch"): 1,
        ("datta_queue_depth", "ingest"): 0,
        ("datta_sources_due",): 1,
        ("datta_runs_running", "SYNC"): 1,
        ("datta_runs_last_hour", "COMPLETED"): 1,
        ("datta_checks_last_hour", "NEW"): 1,
        ("datta_checks_last_hour", "FAILED"): 0,
        ("datta_deliveries", "PENDING"): 0,
        ("datta_incidents_open", "BLOCKED"): 1,
    }
    assert {key: found[key] for key in expected} == expected
    assert min(found["datta_queue_age_seconds", "fetch"], found["datta_schedule_lag_seconds",]) >= 600
