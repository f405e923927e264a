import threading
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from monitor.alerts.service.channels import prepare_channel, save_channel
from monitor.common import heartbeat
from monitor.common.clients import redis_client
from monitor.health.management.commands import status
from monitor.health.watchdog import watching
from monitor.health.watchdog.symptoms import observe
from monitor.health.watchdog.watching import Watchdog
from monitor.models import Monitoring, Run
from monitor.models.alerts import Incident
from tests.support.alerts import queue, retry
from tests.support.waiting import wait_until

PARTS = (heartbeat.SCHEDULER, *heartbeat.QUEUES)


@pytest.fixture(autouse=True)
def _quick(settings, tmp_path):
    settings.DATTA_WATCHDOG_FILE = tmp_path / "recipients"
    settings.DATTA_HEARTBEAT_TIMEOUT = 0.3


def beating(*parts):
    redis_client().delete(*(heartbeat.KEY.format(part) for part in PARTS))
    for part in parts:
        redis_client().set(heartbeat.KEY.format(part), 600_000, px=600_000)


def watch(*watchdogs, until):
    def one_round():
        for watchdog in watchdogs:
            watchdog.round()
            watchdog.alert_if_database_is_down()
            watchdog._sender.collect(5)
        return until()

    wait_until(one_round, timeout=20)


def started():
    """A watchdog that has seen everything alive."""
    beating(*PARTS)
    watchdog = Watchdog()
    watchdog.round()
    return watchdog


def titles(hook, type):
    return [event["incident"]["title"] for event in hook.events(type)]


def test_two_watchdogs_report_each_stopped_part_once_and_then_its_recovery(hook):
    watchdogs = started(), started()
    beating(heartbeat.SCHEDULER)
    watch(*watchdogs, until=hook.events)
    beating()
    watch(*watchdogs, until=lambda: len(hook.events()) == 2)
    assert titles(hook, "incident.resolved") == []

    beating(*PARTS)
    watch(*watchdogs, until=lambda: len(hook.events()) == 4)
    workers, scheduler = titles(hook, "incident.opened")
    assert "worker" in workers
    assert "beat" in scheduler
    assert sorted(titles(hook, "incident.resolved")) == sorted([workers, scheduler])


def test_a_part_that_stopped_while_the_clock_ran_ahead_is_reported_once_it_is_back(hook, monkeypatch):
    ahead = timezone.now() + timedelta(days=400)
    with monkeypatch.context() as clock:
        clock.setattr(timezone, "now", lambda: ahead)
        watchdog = started()
        beating(*heartbeat.QUEUES)
        watchdog.round()
    monkeypatch.setattr(watching, "START_UP_SECONDS", 0)
    watch(watchdog, until=hook.events)
    assert "beat" in titles(hook, "incident.opened")[0]


def test_a_sync_dated_ahead_does_not_hide_that_checks_have_stopped(source):
    beating(*PARTS)
    Monitoring.objects.update(next_check_at=timezone.now() - timedelta(hours=1))
    assert observe()["backlog"]  # which is alive, since a sync has just ended
    Run.objects.update(finished_at=timezone.now() + timedelta(days=400))
    assert not observe()["backlog"]


def test_it_alerts_without_redis(hook, settings, tmp_path):
    watchdog, url = started(), settings.REDIS_URL
    try:
        settings.REDIS_URL = f"unix://{tmp_path}/stopped.sock"
        redis_client.cache_clear()
        watch(watchdog, until=hook.events)
    finally:
        settings.REDIS_URL = url
        redis_client.cache_clear()
    assert titles(hook, None) == ["O monitoramento parou: o Redis não responde"]


def test_neither_start_up_nor_a_flush_of_redis_is_an_alarm(hook, settings):
    beating()
    starting, rounds = Watchdog(), iter(range(10, -1, -1))
    watch(starting, until=lambda: not next(rounds))

    settings.DATTA_HEARTBEAT_TIMEOUT = 60
    running = started()
    beating()
    running.round()
    assert list(running.down_since) == ["scheduler"]
    assert not Incident.objects.exists()


def test_it_alerts_without_the_database_even_if_started_during_the_outage(hook, monkeypatch, tmp_path, settings):
    started()
    assert hook.url not in settings.DATTA_WATCHDOG_FILE.read_text()
    with monkeypatch.context() as outage:
        outage.setattr(watching, "START_UP_SECONDS", 0)
        connection.close()
        outage.setitem(connection.settings_dict, "HOST", str(tmp_path))
        outage.setitem(connection.settings_dict["OPTIONS"], "host", str(tmp_path))
        watchdogs = Watchdog(), Watchdog()
        watch(*watchdogs, until=hook.events)
        watch(*watchdogs, until=lambda: True)
    watch(*watchdogs, until=lambda: hook.events("incident.resolved"))
    assert hook.types() == ["incident.opened", "incident.resolved"]
    assert "Postgres" in Incident.objects.get().title


def test_it_alerts_when_the_database_freezes(hook, monkeypatch):
    watchdog, stop = started(), threading.Event()
    monkeypatch.setattr(watching, "STUCK_SECONDS", 0.3)
    monkeypatch.setattr(watchdog, "round", stop.wait)
    thread = threading.Thread(target=watchdog.run, args=[stop])
    thread.start()
    try:
        assert "Postgres" in wait_until(hook.events, timeout=20)[0]["incident"]["title"]
    finally:
        stop.set()
        thread.join()


def test_the_external_ping_is_sent_only_while_all_is_well(transactional_db, origin, settings):
    settings.DATTA_PING_URL = origin.serve("/ping", "ok")
    beating(heartbeat.SCHEDULER)
    Watchdog().round()
    assert not origin.requests("/ping")
    started()
    assert len(origin.requests("/ping")) == 1


def test_it_alerts_once_when_the_database_answers_but_cannot_be_written(hook, monkeypatch):
    watchdog = started()
    monkeypatch.setattr(watching, "STUCK_SECONDS", 0.3)
    beating(heartbeat.SCHEDULER)

    def heard(count):
        watchdog.run_once()
        watchdog.alert_if_database_is_down()
        return len(hook.events()) >= count

    with connection.cursor() as cursor:
        cursor.execute("SET default_transaction_read_only = on")
    with monkeypatch.context() as outage:
        outage.setattr(connection, "close", lambda: None)  # the setting is this session's
        try:
            wait_until(lambda: heard(1), timeout=10)
        finally:
            outage.undo()
            connection.close()
    beating(*PARTS)
    wait_until(lambda: heard(2), timeout=10)
    assert hook.types() == ["incident.opened", "incident.resolved"]
    assert "Postgres" in Incident.objects.get().title


def test_under_a_changed_secret_key_nothing_says_that_all_is_well(hook, origin, settings, client, capsys):
    settings.DATTA_PING_URL = origin.serve("/ping", "ok")
    settings.SECRET_KEY = "outra chave, com mais de trinta e dois caracteres"
    started()
    health = client.get("/healthz")
    assert (health.status_code, health.json()["cause"], origin.requests("/ping")) == (503, "secret_key", [])
    with pytest.raises(CommandError):
        call_command(status.Command())
    assert "DATTA_SECRET_KEY" in capsys.readouterr().out

    assert prepare_channel(hook.channel, hook.url).startswith("whsec_")
    save_channel(hook.channel, None)
    started()
    assert (client.get("/healthz").status_code, len(origin.requests("/ping"))) == (200, 1)


def test_the_external_ping_stops_when_no_one_could_be_told_of_an_incident(hook, source, origin, settings):
    settings.DATTA_PING_URL, hook.status = origin.serve("/ping", "ok"), 503
    queue(hook.channel, source.documents.get().changes.get())
    for _ in range(5):
        retry()
    started()
    assert not origin.requests("/ping")
