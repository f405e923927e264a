from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from django.conf import settings
from django.db import connection

from monitor.engine.runs import waiting
from monitor.engine.runs.starting import cancel
from tests.operating.sites import Site, register
from tests.support.api import API, api_as, registered
from tests.support.waiting import wait_until


def test_a_wait_that_runs_out_or_is_no_number(db):
    source, api = registered(), api_as("curator")
    run = source.runs.get()
    assert api.get(f"{API}syncs/{run.pk}/?wait=0.05").json()["status"] == "RUNNING"
    cancel(run, None)
    assert api.get(f"{API}syncs/{run.pk}/?wait=1e9").json()["status"] == "FAILED"
    for wait in ("-1", "nan", "true"):
        assert "wait" in api.post(f"{API}connections/{source.pk}/sync/?wait={wait}").json()
    assert source.runs.count() == 1
    answer = api.post(f"{API}connections/{source.pk}/sync/?wait=0.05")
    assert (answer.status_code, answer.json()["status"]) == (202, "RUNNING")


@pytest.mark.parametrize("has_redis", [True, False])
def test_the_end_wakes_the_waiter_and_is_seen_even_with_no_redis(transactional_db, monkeypatch, tmp_path, has_redis):
    run, pause, pauses = registered().runs.get(), waiting._pause, []
    monkeypatch.setattr(waiting, "LOOK_SECONDS", 60 if has_redis else 0.02)
    monkeypatch.setattr(waiting, "_pause", lambda *arguments: pauses.append(1) or pause(*arguments))
    if not has_redis:
        monkeypatch.setattr(waiting, "redis_client", lambda: redis.Redis.from_url(f"unix://{tmp_path}/none"))
    with ThreadPoolExecutor(1) as thread:
        waiter = thread.submit(waiting.wait_for_end, run, 60)
        thread.submit(lambda: connection.close())
        wait_until(lambda: len(pauses) >= 2)
        assert not waiter.done()
        cancel(run, None)
        waiter.result(20)


def test_more_waiters_than_threads_leave_the_site_answering(stack, origin):
    site, extra = Site(origin, 2), settings.WEB_THREADS + 2
    site.open.clear()
    source, sync = register(stack.api, site.url)
    with ThreadPoolExecutor(settings.WEB_WAITING_THREADS + extra) as clients:
        try:
            count = settings.WEB_WAITING_THREADS + extra
            waiters = [clients.submit(stack.api.get, f"syncs/{sync}/", wait=50) for _ in range(count)]
            wait_until(lambda: sum(waiter.done() for waiter in waiters) == extra)
            assert stack.api.get("contexts/").status_code == 200
        finally:
            site.open.set()
    answers = sorted((waiter.result().json()["status"], "Retry-After" in waiter.result().headers) for waiter in waiters)
    assert answers == [("COMPLETED", False)] * settings.WEB_WAITING_THREADS + [("RUNNING", True)] * extra
    site.days = 45
    answer = stack.api.post(f"connections/{source}/sync/?wait=50")
    assert (answer.status_code, answer.json()["documents_changed"]) == (200, 2)
    assert answer.json()["sync_id"] == answer.json()["id"]
