import re
import time

import pytest
from django.utils import timezone

from monitor.common import clients
from monitor.engine.fetch.download import download
from monitor.engine.fetch.worker import Fetcher
from monitor.engine.queue import claims
from monitor.engine.queue.leases import Lease
from monitor.models import Job
from monitor.net.errors import HostBusyError
from monitor.sources.service import context_named, ensure_source, update_source
from tests.support.engine import add_source, outcomes, sync, work
from tests.support.origin import Response
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")


def register(url):
    return ensure_source(None, url=url, context=context_named("Testes"), max_depth=0)[0]


def test_requests_identify_datta(origin):
    add_source(origin.serve("/", law()))
    for request in origin.log:
        assert re.fullmatch(r"Mozilla/5\.0 \(compatible; DATTA/[\d.]+; \+\S+\)", request.headers["User-Agent"])


def test_robots_is_obeyed_until_overridden(origin):
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /lei", content_type="text/plain")
    source = add_source(origin.serve("/lei", law()))
    assert (source.runs.get().status, origin.requests("/lei")) == ("FAILED", [])
    update_source(source, None, ignore_robots=True)
    assert sync(source).status == "COMPLETED"


def test_crawl_delay_spaces_the_requests(origin):
    origin.serve("/robots.txt", "User-agent: *\nCrawl-delay: 0.3", content_type="text/plain")
    add_source(origin.serve("/", index("/a", "/b")))
    times = [request.time for request in origin.log[1:]]
    assert times[2] - times[0] >= 0.55


def test_retry_after_holds_back_every_source_on_the_host(origin):
    open_at = time.monotonic() + 3600

    def answer(request):
        nonlocal open_at
        if open_at > request.time + 60:
            open_at = request.time + 1
        return Response(law()) if request.time >= open_at else Response(status=429, headers={"Retry-After": "1"})

    sources = [register(origin.handle(f"/{number}", answer)) for number in range(20)]
    work()
    assert {source.runs.get().status for source in sources} == {"COMPLETED"}
    # Only the requests already on their way can meet the first refusal.
    assert 1 <= sum(request.status == 429 for request in origin.log) <= 2


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "86400"}])
def test_host_that_only_refuses_ends_the_sync_without_being_asked_for_each_url(origin, settings, headers):
    settings.DATTA_RETRY_DELAY = 0.01
    paths = [f"/{number}" for number in range(20)]
    origin.handle("*", lambda request: Response(status=429, headers=headers))
    origin.serve("/robots.txt", "")
    run = add_source(origin.serve("/", index(*paths))).runs.get()
    assert (run.status, run.pages_failed) == ("PARTIAL", 20)
    assert sum(request.status == 429 for request in origin.log) < 20


@pytest.mark.parametrize(("seconds", "paused", "postponed"), [(3, False, 1), (60, False, 5), (3, True, 5)])
def test_only_a_pause_or_a_long_wait_postpones_the_whole_host(origin, monkeypatch, seconds, paused, postponed):
    def refuse(*arguments, **options):
        raise HostBusyError(seconds, paused, 0)

    for number in range(5):
        register(origin.url(f"/{number}"))
    monkeypatch.setattr("monitor.net.pace.Pace.wait", refuse)
    with Lease(Job.Stage.FETCH) as lease:
        Fetcher(lease)._record([download(job) for job in lease.claim(claims.to_fetch(1, per_host=1))])
    assert Job.objects.filter(not_before__gt=timezone.now()).count() == postponed


def test_dripping_url_hits_the_deadline_and_holds_up_no_other(origin, monkeypatch, settings):
    def drip():
        while not origin.closing.wait(0.05):
            yield b"x"

    settings.DATTA_FETCH_TIMEOUT = 1.5
    monkeypatch.setattr("monitor.collectors.source_client.http_client", clients.http_client.__wrapped__)
    slow = [register(origin.handle(f"/lenta{n}", lambda request: Response(drip()))) for n in range(3)]
    healthy = register(origin.serve("/lei", law()))
    work()
    assert outcomes(slow[0].runs.get()) == {"/lenta0": "FAILED"}
    assert healthy.runs.get().checks.get().checked_at < min(source.runs.get().finished_at for source in slow)
    assert not clients.redis_client().keys("datta:sources:sync-lock:*")
