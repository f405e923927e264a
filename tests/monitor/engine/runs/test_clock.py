"""A clock runs ahead and comes back. No clock is set here: what was stored meanwhile is dated ahead instead."""

import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import models
from django.db.models import F
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from datta.celery import app
from datta.scheduler import Scheduler
from ingestion.legislative.models import Matter
from ingestion.models import Change, Document, Version
from ingestion.search.indexing import index_batch
from ingestion.search.models import Passage
from ingestion.versions.decisions import approve
from ingestion.versions.history import text_at
from monitor.alerts.routing.router import digest_time
from monitor.common import heartbeat
from monitor.engine.runs import clock
from monitor.engine.runs.dispatch import tick
from monitor.engine.runs.starting import request_run
from monitor.models import Connection, Job, Monitoring, Run
from monitor.models.alerts import Delivery, Incident
from monitor.net.pace import Pace
from monitor.sources.monitoring import update_monitoring
from tests.monitor.collectors.connectors.contract import days_ago, load
from tests.monitor.collectors.connectors.mocks.senado import SenadoMock
from tests.support.alerts import add_channel, deliver, subscribe
from tests.support.api import user_as
from tests.support.engine import add_source, sync, work
from tests.support.origin import Response
from tests.support.pages import law
from tests.support.receivers import Hook

pytestmark = pytest.mark.usefixtures("transactional_db")

JUMP = timedelta(days=400)


@contextmanager
def clock_ahead():
    """Every time written inside, in any table but the audit log, ends up in the future."""
    start = timezone.now()
    yield
    for model in apps.get_models():
        if model._meta.app_label != "audit" and not model._meta.proxy:
            names = [each.name for each in model._meta.local_fields if isinstance(each, models.DateTimeField)]
            for name in reversed(names):  # an interval's end moves before its start
                model._base_manager.filter(**{f"{name}__gte": start}).update(**{name: F(name) + JUMP})


@pytest.fixture
def source(origin):
    return add_source(origin.serve("/", law()))


@pytest.mark.parametrize("ticks", [0, 1])
@pytest.mark.parametrize("days_meanwhile", [[30], [20], [20, 25]])
def test_changed_page_is_a_change_and_versions_stay_in_order(source, origin, days_meanwhile, ticks):
    before = timezone.now()
    with clock_ahead():
        for days in days_meanwhile:
            origin.serve("/", law(days))
            sync(source)
    index_batch()
    for _ in range(ticks):
        tick()
        assert f"{days_meanwhile[-1]} dias" in text_at(Document.objects.get()).reading.text
        work()
    origin.serve("/", law(10))
    assert sync(source).documents_changed == 1

    document, change = Document.objects.get(), Change.objects.first()
    assert "10 dias" in text_at(document).reading.text
    assert "30 dias" in text_at(document, before).reading.text
    assert change.previously_seen_at < change.detected_at <= timezone.now()
    versions = list(Version.objects.order_by("number"))
    assert [each.valid_to for each in versions] == [*(each.valid_from for each in versions[1:]), None]
    assert all(each.valid_from <= each.last_seen_at <= (each.valid_to or timezone.now()) for each in versions)
    index_batch()
    assert not Passage.objects.filter(valid_from__gt=timezone.now()).exists()


def test_change_found_meanwhile_is_in_force_once_approved(source, origin):
    update_monitoring(source, None, change_policy="APENAS_NOTIFICAR")
    origin.serve("/", law(20))
    with clock_ahead():
        sync(source)
    tick()
    approve(Change.objects.get(status="PENDING"), user_as("curator"))
    assert "20 dias" in text_at(Document.objects.get()).reading.text


@pytest.mark.parametrize("noticed_by", ["restart", "reading", "schedule"])
def test_scheduling_resumes(source, redis_client, noticed_by):
    tick()
    Monitoring.objects.update(
        next_check_at=F("next_check_at") + JUMP, next_reconciliation_at=F("next_reconciliation_at") + JUMP
    )
    if noticed_by == "restart":
        redis_client.flushall()
    elif noticed_by == "reading":
        redis_client.hset(clock.READINGS_KEY, "database", time.time() + 3600)
    else:
        redis_client.delete("datta:sources:locks-renewed")
    tick()
    tick()
    assert Run.objects.filter(trigger="SCHEDULED").count() == 1
    monitoring, now = Monitoring.objects.get(), timezone.now()
    assert now < monitoring.next_check_at <= now + timedelta(days=1)
    assert now < monitoring.next_reconciliation_at <= now + timedelta(days=7)


def test_restart_under_a_sound_clock_moves_nothing(source):
    rows = [Monitoring.objects.values(), Document.objects.values(), Version.objects.values()]
    before = [list(each.all()) for each in rows]
    tick()
    assert [list(each.all()) for each in rows] == before


def test_waiting_and_abandoned_jobs_resume(source):
    with clock_ahead():
        run = request_run(source, None)
    Job.objects.update(lease_until=timezone.now() + JUMP)
    tick()
    assert Job.objects.get().lease_until < timezone.now() + timedelta(minutes=1)
    work(timeout=10)
    assert Run.objects.get(pk=run.pk).status == Run.Status.NO_CHANGES


def test_manual_checks_dated_ahead_do_not_use_up_the_hour(source, settings):
    settings.DATTA_MANUAL_SYNCS_PER_HOUR = 1
    with clock_ahead():
        request_run(source, user_as("curator"))
        work()
    assert request_run(source, user_as("curator")).is_running


def test_retries_digests_and_reminders_resume(source, origin):
    hook = Hook(origin)
    subscribe(add_channel("WEBHOOK", hook.url))
    subscribe(add_channel("WEBHOOK", Hook(origin, "/weekly").url, "Semanal"), frequency="WEEKLY", incidents=False)
    hook.status = 503
    with clock_ahead():
        origin.serve("/", law(20))
        sync(source)
        origin.handle("/", lambda request: Response("", 403))
        sync(source)
        deliver()
    hook.status = 200
    tick()
    deliver()
    assert sorted(hook.types()) == ["changes", "incident.opened"]
    now = timezone.now()
    assert Delivery.objects.get(kind="DIGEST").next_attempt_at <= digest_time("WEEKLY", now)
    assert Incident.objects.get().opened_at < now < Incident.objects.get().remind_at < now + timedelta(days=1)


def test_redis_keys_do_not_outlive_the_jump(redis_client):
    for part in (heartbeat.SCHEDULER, "fetch"):
        heartbeat.beat(part)
        redis_client.expire(heartbeat.KEY.format(part), JUMP)
    assert not heartbeat.status()[heartbeat.SCHEDULER]
    assert "fetch" in heartbeat.queues_due()

    redis_client.hset("datta:hosts:pace:host", "sent", int((time.time() + JUMP.total_seconds()) * 1e6))
    assert Pace(redis_client, 2).wait("host") == 0

    redis_client.set("datta:alerts:swept", 1, ex=JUMP)
    redis_client.hset(clock.READINGS_KEY, "redis", time.time() + JUMP.total_seconds())
    tick()
    assert not redis_client.exists("datta:alerts:swept")


def test_beat_is_due_again_though_its_last_run_lies_ahead():
    Scheduler(app).close()
    PeriodicTask.objects.update(last_run_at=timezone.now() + JUMP)
    scheduler = Scheduler(app)
    try:
        assert scheduler.schedule["dispatch"].is_due().next <= 2
        # As if the clock went back while it ran.
        scheduler.tick()
        scheduler._heap = [event._replace(time=event.time + JUMP.total_seconds()) for event in scheduler._heap]
        scheduler._ticked_at += JUMP.total_seconds()
        assert scheduler.tick() <= 2
    finally:
        scheduler._finalize.cancel()


def test_connector_goes_back_to_its_last_sure_day_and_its_tables_follow(origin):
    mock = SenadoMock(origin)
    with clock_ahead():
        source = load(mock)
    Connection.objects.update(created_at=timezone.now())
    Run.objects.update(started_at=timezone.now() - timedelta(days=20))
    with clock_ahead():
        sync(source)
    source.refresh_from_db()
    Connection.objects.update(cursor=source.cursor | {"through": days_ago(-JUMP.days).isoformat()})
    digests = set(Matter.objects.values_list("digest"))
    mock.amend()
    origin.log.clear()
    assert sync(source).documents_changed == 1
    [feed] = [request.path for request in origin.log if "numdias=" in request.path]
    assert int(feed.partition("numdias=")[2]) >= 20
    assert Connection.objects.get().cursor["through"] == days_ago(0).isoformat()
    assert set(Matter.objects.values_list("digest")) != digests
