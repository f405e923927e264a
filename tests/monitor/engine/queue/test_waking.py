import pytest

from monitor.collectors.protocol import Request
from monitor.engine.queue import claims, waking
from monitor.engine.queue.leases import Lease
from monitor.engine.runs.dispatch import tick
from monitor.engine.runs.planning import enqueue
from monitor.models import Job, Run
from monitor.sources.service import context_named, ensure_source


@pytest.fixture
def calls_waiting(transactional_db, redis_client, monkeypatch):
    """With a run of 41 URLs that no worker has looked at."""
    monkeypatch.setattr(waking, "UNANSWERED_SECONDS", 600)
    ensure_source(None, url="https://portal.example/", context=context_named("Testes"))
    for n in range(40):
        enqueue([(Run.objects.get(), [Request(f"https://portal.example/{n}")])])
    return lambda: redis_client.llen("fetch")


def test_one_unanswered_call_stands_for_all_later_jobs(calls_waiting):
    assert calls_waiting() == 1


def test_the_tick_repeats_a_lost_call(calls_waiting, redis_client):
    redis_client.delete("fetch")
    tick()
    assert calls_waiting() == 1


def test_a_job_that_comes_after_the_answer_gets_its_own_call(calls_waiting):
    with Lease(Job.Stage.FETCH):
        enqueue([(Run.objects.get(), [Request("https://portal.example/nova")])])
    assert calls_waiting() == 2


@pytest.mark.parametrize(("claimed", "calls"), [(2, 1), (20, 2)])
def test_a_worker_with_plenty_to_do_calls_another(calls_waiting, claimed, calls):
    with Lease(Job.Stage.FETCH) as lease:
        lease.claim(claims.to_fetch(claimed, per_host=claimed))
        assert calls_waiting() == calls
