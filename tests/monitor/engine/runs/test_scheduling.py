from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection as database
from django.utils import timezone

from audit.models import AuditEvent
from monitor.accounts.service import create_user
from monitor.common.clients import redis_client
from monitor.common.errors import RunRefusedError
from monitor.engine.runs import locks
from monitor.engine.runs.dispatch import start_due, tick
from monitor.engine.runs.starting import AlreadyRunningError, TooManyRunsError, cancel, request_run
from monitor.models import Monitoring, Run
from monitor.sources.monitoring import cached_settings, update_monitoring
from monitor.sources.service import set_archived
from tests.support.engine import add_source, work
from tests.support.pages import law

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def source(origin):
    return add_source(origin.serve("/", law()))


def overdue(**values):
    Monitoring.objects.update(next_check_at=timezone.now() - timedelta(days=3), **values)


def scheduled():
    return Run.objects.filter(trigger="SCHEDULED")


def at_once(action, times=6):
    def attempt(_):
        try:
            return action()
        except RunRefusedError:
            return None
        finally:
            database.close()

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(attempt, range(times)))


def test_new_source_is_checked_daily_at_six_in_sao_paulo(source):
    due = Monitoring.objects.get().next_check_at
    assert due.astimezone(UTC).time() == time(9)
    assert timedelta(0) < due - timezone.now() <= timedelta(days=1)


def test_checks_missed_during_downtime_run_once_even_under_several_schedulers(source):
    overdue()
    at_once(tick)
    work()
    tick()
    assert scheduled().get().status == "NO_CHANGES"
    monitoring = Monitoring.objects.get()
    assert monitoring.last_check_at == scheduled().get().finished_at < monitoring.next_check_at


def test_check_due_outside_the_window_waits_for_its_opening(source):
    noon = datetime(2030, 1, 1, 15, tzinfo=UTC)
    overdue(window_start=time(22), window_end=time(2))
    start_due(Run.Kind.SYNC, noon)
    assert (scheduled().count(), Monitoring.objects.get().next_check_at) == (0, noon + timedelta(hours=10))
    start_due(Run.Kind.SYNC, noon + timedelta(hours=10))
    assert scheduled().count() == 1


def test_check_due_during_another_waits_for_it(source):
    request_run(source, None)
    overdue()
    tick()
    assert not scheduled().exists()
    work()
    tick()
    assert scheduled().exists()


def test_bad_schedule_is_refused_and_isolated_if_already_stored(source, origin):
    with pytest.raises(ValidationError, match="timezone"):
        update_monitoring(source, None, timezone="Marte/Olimpo")
    healthy = add_source(origin.serve("/outra", law()))
    overdue()
    Monitoring.objects.filter(pk=source.pk).update(timezone="Marte/Olimpo")
    tick()
    work()
    assert dict(scheduled().values_list("connection", "status")) == {source.pk: "FAILED", healthy.pk: "NO_CHANGES"}


def test_saving_the_policy_does_not_put_off_a_due_check(source):
    overdue()
    update_monitoring(source, None, change_policy="APENAS_NOTIFICAR")
    assert Monitoring.objects.get().next_check_at < timezone.now()
    event = AuditEvent.objects.get(action="SOURCE.MONITORING_UPDATED")
    assert (event.details["before"]["change_policy"], event.details["after"]) == (
        "REINGERIR_AUTO",
        cached_settings(source),
    )
    assert 0 < redis_client().ttl(f"datta:sources:monitoring:{source.pk}") <= 300


def test_disabled_and_archived_sources_have_no_next_check(source):
    assert update_monitoring(source, None, enabled=False).next_check_at is None
    assert update_monitoring(source, None, enabled=True).next_check_at
    set_archived(source, None, archived=True)
    assert Monitoring.objects.get().next_check_at is None
    with pytest.raises(RunRefusedError, match="arquivada"):
        request_run(source, None)


def test_source_never_has_two_syncs_even_without_its_redis_lock(source):
    assert sum(run is not None for run in at_once(lambda: request_run(source, None))) == 1
    key = locks.KEY.format(source.pk)
    assert 0 < redis_client().ttl(key) <= 600
    redis_client().flushdb()
    with pytest.raises(AlreadyRunningError):
        request_run(source, None)
    tick()
    assert redis_client().exists(key)


def test_lock_with_no_running_sync_is_cleared(source):
    redis_client().set(locks.KEY.format(source.pk), 1)
    tick()
    assert not redis_client().exists(locks.KEY.format(source.pk))


def test_manual_checks_are_limited_per_user(source, settings):
    settings.DATTA_MANUAL_SYNCS_PER_HOUR = 2
    first, second = (create_user(name, "curator")[0] for name in ("primeira", "segunda"))
    for user in (first, first, second):
        request_run(source, user)
        work()
    with pytest.raises(TooManyRunsError):
        request_run(source, first)
    Run.objects.update(started_at=timezone.now() - timedelta(minutes=61))
    assert request_run(source, first).triggered_by == first
    assert AuditEvent.objects.filter(action="SOURCE.SYNC_REQUESTED", actor="primeira").count() == 3


def test_cancelled_sync_ends_and_frees_the_source(source):
    run = request_run(source, None)
    cancel(run, None)
    run.refresh_from_db()
    assert (run.status, run.cancelled, run.jobs.count()) == ("FAILED", True, 0)
    assert request_run(source, None)
