import pytest
from django.db import transaction

from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest.worker import ingest_due
from monitor.engine.runs.cookies import RunJars, save_cookies
from monitor.models import Job, RunCookie
from monitor.net.cookies import Cookie
from monitor.sources.service import context_named, ensure_source
from tests.support.engine import add_source, outcomes, sync, work
from tests.support.origin import Response
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")

SESSION = {"Set-Cookie": "sessao=segredo; Path=/"}


def demand(origin, path, cookie="sessao=segredo", headers=None):
    def answer(request):
        admitted = cookie in request.headers.get("Cookie", "")
        return Response(law()) if admitted else Response("", 403, headers=headers or {})

    return origin.handle(path, answer)


def register(url):
    return ensure_source(None, url=url, context=context_named("Testes"))[0]


def statuses(origin, path):
    return [request.status for request in origin.requests(path)]


def test_a_list_that_answers_304_without_its_cookie_is_downloaded(origin):
    demand(origin, "/lei", "secao=2")
    origin.serve("/lista", index("/lei"), headers={"Set-Cookie": "secao=2"})
    source = add_source(origin.serve("/", index("/lista")), max_depth=2)
    assert sync(source).status == "NO_CHANGES"
    assert [statuses(origin, path) for path in ("/", "/lista", "/lei")] == [[200, 304], [200, 304, 200], [200, 200]]


def test_a_304_stands_when_it_gives_the_cookie_or_its_page_lists_nothing(origin):
    def root(request):
        return Response(
            index("/lei"), 304 if request.headers["If-None-Match"] else 200, headers=SESSION | {"ETag": "1"}
        )

    origin.serve("/lei", law(), headers={"Set-Cookie": "vista=1"})
    sync(add_source(origin.handle("/", root)))
    assert [statuses(origin, path) for path in ("/", "/lei")] == [[200, 304]] * 2


def test_a_site_that_begins_to_demand_a_cookie_is_read_again_by_the_next_sync(origin):
    origin.serve("/lei", law())
    source = add_source(origin.serve("/", index("/lei")))
    origin.serve("/", index("/lei"), headers=SESSION)
    demand(origin, "/lei")
    assert [sync(source).status for _ in range(3)] == ["PARTIAL", "NO_CHANGES", "NO_CHANGES"]


def test_cookies_set_on_a_redirect_or_a_refusal_count(origin):
    origin.serve("/lista", index("/a", "/b"))
    demand(origin, "/a")
    demand(origin, "/b", "passe=1", {"Set-Cookie": "passe=1"})
    source = add_source(origin.serve("/", "", 302, headers=SESSION | {"Location": "/lista"}))
    assert (source.runs.get().status, statuses(origin, "/b")) == ("COMPLETED", [403, 200])


def test_cookies_outlive_workers_and_redis_and_end_with_the_run(origin, redis_client):
    demand(origin, "/lei")
    source = register(origin.serve("/", index("/lei"), headers=SESSION))
    fetch_due()
    assert "segredo" not in str(list(Job.objects.values())) + str(RunCookie.objects.values().get())
    ingest_due()
    redis_client.flushdb()
    work()
    assert (outcomes(source.runs.get())["/lei"], RunCookie.objects.count()) == ("NEW", 0)
    sync(source)
    assert origin.requests("/")[1].headers["Cookie"] is None


def test_two_sources_on_one_host_share_no_cookie(origin):
    for name in "ab":
        origin.serve(f"/lei-{name}", law())
        register(origin.serve(f"/{name}", index(f"/lei-{name}"), headers={"Set-Cookie": f"{name}=1"}))
    work()
    assert [origin.requests(f"/lei-{name}")[0].headers["Cookie"] for name in "ab"] == ["a=1", "b=1"]


def test_workers_keep_each_others_cookies_and_deletions(origin):
    register(origin.url())
    old, first, second = (Cookie("a.example", "/", name, "1") for name in "abc")

    def claimed():
        RunJars().hand_out([job := Job.objects.get()])
        return job

    def finish(job, changes):
        job.cookies.jar.change(changes)
        with transaction.atomic():
            save_cookies([job])

    finish(claimed(), {old.key: old})
    one, other = claimed(), claimed()
    finish(one, {first.key: first, old.key: None})
    finish(other, {second.key: second})
    assert set(claimed().cookies.jar.all()) == {first, second}
