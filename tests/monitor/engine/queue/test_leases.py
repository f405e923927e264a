from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from ingestion.diff import compare
from ingestion.models import Version
from monitor.collectors.protocol import Request
from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest import worker
from monitor.engine.queue import claims, vacuum
from monitor.engine.queue.leases import MOST_CRASHES, Lease
from monitor.engine.runs.dispatch import tick
from monitor.engine.runs.planning import enqueue
from monitor.engine.runs.starting import cancel, request_run
from monitor.models import Job
from monitor.sources.service import context_named, ensure_source
from tests.support.engine import add_source, outcomes, sync, work
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")


def expire_leases():
    Job.objects.exclude(holder=None).update(lease_until=timezone.now() - timedelta(seconds=1))
    tick()


def claim(lease):
    return lease.claim(claims.to_ingest(10, most_bytes=10**9))


def test_worker_whose_lease_was_taken_cannot_write(origin):
    source = add_source(origin.serve("/", law()))
    origin.serve("/", law(1))
    run = request_run(source, None)
    fetch_due()
    with Lease(Job.Stage.INGEST) as frozen:
        answers = worker._read(frozen, claim(frozen))
        expire_leases()
        worker._write(frozen, answers)
        assert Version.objects.count() == 1
    work()
    assert (outcomes(run), Version.objects.count()) == ({"/": "MODIFIED"}, 2)


def test_slow_answers_are_not_claimed_again_and_again(origin, monkeypatch):
    paths = [f"/{n}" for n in range(12)]
    for path in paths:
        origin.serve(path, law())
    source = add_source(origin.serve("/", index(*paths)))
    for path in paths:
        origin.serve(path, law(1))
    sizes, read = [], worker._read
    monkeypatch.setattr(worker, "BATCH_SECONDS", 0)
    monkeypatch.setattr(worker, "_read", lambda lease, jobs: sizes.append(len(jobs)) or read(lease, jobs))
    assert sync(source).documents_changed == 12
    assert (sizes[0], max(sizes[1:])) == (12, 2)


def test_url_that_keeps_killing_its_worker_is_given_up_alone(origin):
    for path in ("/veneno", "/a", "/b"):
        origin.serve(path, law())
    source = add_source(origin.serve("/", index("/veneno", "/a", "/b")))
    for path in ("/veneno", "/a", "/b"):
        origin.serve(path, law(1))
    run = request_run(source, None)
    fetch_due()
    taken = []
    for _ in range(MOST_CRASHES):
        with Lease(Job.Stage.INGEST) as dying:
            taken.append(len(claim(dying)))
            expire_leases()
    work()
    assert taken == [3, 1, 1, 1]
    assert outcomes(run) == {"/": "UNCHANGED", "/veneno": "FAILED", "/a": "MODIFIED", "/b": "MODIFIED"}
    assert run.checks.get(outcome="FAILED").problem == "CRASH"


def test_manual_check_goes_before_the_others(origin):
    known = add_source(origin.serve("/lei", law()))
    for number in range(3):
        ensure_source(None, url=origin.url(f"/{number}"), context=context_named("Testes"))
    manual = request_run(known, None)
    with Lease(Job.Stage.FETCH) as lease:
        assert lease.claim(claims.to_fetch(1, per_host=1))[0].run == manual


def test_diff_is_made_before_the_transaction_that_a_long_one_would_outlast(origin, monkeypatch):
    source = add_source(origin.serve("/", law()))
    in_transaction = []
    monkeypatch.setattr(
        "monitor.engine.ingest.comparing.compare",
        lambda *sides: in_transaction.append(connection.in_atomic_block) or compare(*sides),
    )
    origin.serve("/", law(1))
    assert sync(source).documents_changed == 1
    assert in_transaction == [False]


def test_long_queue_at_one_host_keeps_no_other_waiting(origin):
    source = add_source(origin.serve("/", law()))
    run = request_run(source, None)
    queues = {"longa.example": 300, "pausada.example": 5, "ocupada.example": 5, "curta.example": 1}
    enqueue([(run, [Request(f"https://{host}/{n}") for host, length in queues.items() for n in range(length)])])
    Job.objects.filter(host="pausada.example").update(not_before=timezone.now() + timedelta(hours=1))
    with Lease(Job.Stage.FETCH) as lease:
        jobs = lease.claim(claims.to_fetch(10, per_host=2, busy_hosts=["ocupada.example"]))
    assert sorted(job.target.url for job in jobs) == [
        source.url,
        "https://curta.example/0",
        "https://longa.example/0",
        "https://longa.example/1",
    ]


@pytest.mark.parametrize(("waiting", "shares"), [(10, [10, 0]), (60, [30, 16]), (200, [64, 64])])
def test_answers_are_shared_among_ingest_workers(origin, waiting, shares):
    run = request_run(add_source(origin.serve("/", law())), None)
    enqueue([(run, [Request(origin.url(f"/{n}")) for n in range(waiting - 1)])])
    Job.objects.update(stage=Job.Stage.INGEST)
    with Lease(Job.Stage.INGEST) as first, Lease(Job.Stage.INGEST) as second:
        assert [len(lease.claim(claims.to_ingest(64, most_bytes=1))) for lease in (first, second)] == shares


@pytest.mark.parametrize(("megabytes", "shares"), [(0.05, [12, 0]), (0.5, [7, 3]), (4, [3, 3])])
def test_a_few_large_answers_are_shared_too(origin, megabytes, shares):
    run = request_run(add_source(origin.serve("/", law())), None)
    enqueue([(run, [Request(origin.url(f"/{n}")) for n in range(11)])])
    Job.objects.update(stage=Job.Stage.INGEST, size=int(megabytes * 2**20))
    with Lease(Job.Stage.INGEST) as first, Lease(Job.Stage.INGEST) as second:
        assert [len(lease.claim(claims.to_ingest(64, most_bytes=8 * 2**20))) for lease in (first, second)] == shares


@pytest.fixture
def undisturbed_jobs(transactional_db):
    """Neither autovacuum nor a snapshot that an earlier test left open may decide what a vacuum frees."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database()
            AND backend_type = 'client backend' AND backend_xmin IS NOT NULL AND pid <> pg_backend_pid()"""
        )
        cursor.execute("ALTER TABLE monitor_job SET (autovacuum_enabled = false)")
    yield
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE monitor_job RESET (autovacuum_enabled)")


def test_room_of_ended_jobs_is_given_back_but_not_sought_over_and_over_during_a_backup(origin, undisturbed_jobs):
    run = request_run(add_source(origin.serve("/", law())), None)
    enqueue([(run, [Request(origin.url(f"/{n}")) for n in range(vacuum.LEAST_DEAD_ROWS + 500)])])
    with closing(connection.copy()) as backup, backup.cursor() as dumping:
        dumping.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM monitor_job")
        cancel(run, None)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_force_next_flush()")
        assert vacuum.is_needed()
        vacuum.vacuum_jobs()
        assert not vacuum.is_needed()
        dumping.execute("COMMIT")
    with connection.cursor() as cursor:
        assert vacuum.is_needed()
        vacuum.vacuum_jobs()
        cursor.execute("SELECT pg_relation_size('monitor_job')")
        assert (cursor.fetchone(), vacuum.is_needed()) == ((0,), False)
