import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from audit.models import AuditEvent
from monitor.models import Connection, Run
from monitor.sources.service import context_named
from tests.support.api import API, api_as, registered

URL = "http://127.0.0.1:9/normas"


def create(client, **fields):
    return client.post(f"{API}connections/", {"url": URL, "context": context_named("Energia").pk} | fields)


def end_runs(client):
    for run in Run.objects.filter(status="RUNNING"):
        kind = "reconciliations" if run.is_reconciliation else "syncs"
        assert client.post(f"{API}{kind}/{run.pk}/cancel/").json()["cancelled"]


def test_a_new_source_gets_the_defaults_and_a_first_sync(curator):
    response = create(curator)
    source = response.json()
    assert response.status_code == 201
    defaults = {"type": "WEB_SOURCE", "strategy": "SCRAPE_TEXT", "max_depth": 1, "max_pages": 25}
    assert defaults.items() <= source.items()
    assert (source["monitoring"]["enabled"], source["monitoring"]["cron"]) == (True, "0 0 6 * * *")
    (sync,) = curator.get(f"{API}connections/{source['id']}/syncs/").json()["results"]
    assert (sync["trigger"], sync["status"], sync["pages_waiting"]) == ("ON_CREATE", "RUNNING", 1)
    assert AuditEvent.objects.get(action="DISCOVERY.ENSURE_SOURCE").actor == "curator"


def test_another_spelling_of_a_source_returns_the_first(curator):
    first, again = create(curator), create(curator, url="HTTP://127.0.0.1:9/a/../normas#topo")
    assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])


def test_racing_creations_make_one_source_and_one_sync(transactional_db):
    clients, context = [api_as("curator") for _ in range(6)], context_named("Energia")
    together = threading.Barrier(len(clients))

    def post(client):
        together.wait()
        try:
            return client.post(f"{API}connections/", {"url": URL, "context": context.pk})
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(clients)) as pool:
        responses = list(pool.map(post, clients))
    assert sorted(response.status_code for response in responses) == [200] * 5 + [201]
    assert {response.json()["id"] for response in responses} == {Connection.objects.get().pk}
    assert Run.objects.count() == 1


def test_a_context_is_found_by_its_name_in_any_case(curator):
    first, again = (curator.post(f"{API}contexts/", {"name": name}) for name in ("Setor elétrico", " setor  Elétrico"))
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())


def test_each_bad_field_is_named_and_nothing_is_saved(curator):
    bad = [
        *({"url": url} for url in ("file:///etc/hostname", "ftp://127.0.0.1/", "", 7, None)),
        *({"context": context} for context in (None, 10**30, 2**63, 1.5, True, "Energia", [])),
        *({"max_depth": depth} for depth in (6, -1, "um")),
        *({"max_pages": pages} for pages in (0, 501, 10**12)),
        *({"options": options} for options in ([], "x", None)),
        {"strategy": "OUTRA"},
        {"connector": "camara"},
        {"include_selector": "[["},
        {"ignore_patterns": "("},
        {"extra_ca": "não é PEM"},
        {"credentials": {"headers": {"X-Chave": "a\r\nHost: b"}}},
        {"monitoring": {"window_start": "25:00"}},
    ]
    for fields in bad:
        response = create(curator, **fields)
        assert (response.status_code, list(response.json())) == (400, list(fields)), fields
    assert not Connection.objects.exists()


def test_credentials_are_kept_but_never_shown(curator):
    created = create(curator, credentials={"username": "ana", "password": "x", "headers": {"X-Chave": "segredo"}})
    path = f"{API}connections/{created.json()['id']}/"
    renamed = curator.patch(path, {"name": "Normas"})
    assert Connection.objects.get().credential_headers == {"X-Chave": "segredo", "Authorization": "Basic YW5hOng="}
    for response in (created, renamed, curator.get(f"{API}connections/"), curator.get(f"{API}audit-events/")):
        assert "segredo" not in response.text
        assert "YW5hOng" not in response.text
    assert renamed.json()["has_credentials"]
    assert not curator.patch(path, {"credentials": None}).json()["has_credentials"]


def test_what_is_read_can_be_put_back(curator):
    source = create(curator, monitoring={"window_start": "22:00", "window_end": "06:00"}).json()
    assert curator.put(f"{API}connections/{source['id']}/", source).json() == source


def test_an_edit_is_whole_or_nothing(curator):
    path = f"{API}connections/{registered(name='Antes').pk}/"
    assert curator.patch(path, {"name": "Depois", "monitoring": {"cron": "nunca"}}).status_code == 400
    assert curator.get(path).json()["name"] == "Antes"


def test_deleting_archives(curator):
    path = f"{API}connections/{registered().pk}/"
    end_runs(curator)
    assert curator.delete(path).status_code == 204
    assert curator.get(path).json()["archived_at"]
    assert [curator.get(f"{API}connections/{query}").json()["count"] for query in ("", "?archived=true")] == [0, 1]
    assert curator.post(f"{path}sync/").status_code == 409
    assert curator.post(f"{path}unarchive/").json()["monitoring"]["next_check_at"]
    assert curator.post(f"{path}sync/").status_code == 202


def test_a_schedule_is_changed_and_audited(curator, django_capture_on_commit_callbacks):
    path = f"{API}connections/{registered().pk}/monitoring/"
    assert curator.get(path).json()["window_start"] is None
    wanted = {"cron": "0 0 */6 * * *", "window_start": "22:00", "window_end": "05:30"}
    with django_capture_on_commit_callbacks(execute=True):
        saved = curator.put(path, wanted | {"next_check_at": "2000-01-01T00:00Z"}).json()
    assert wanted.items() <= saved.items()
    assert curator.get(path).json() == saved
    assert not saved["next_check_at"].startswith("2000")
    details = AuditEvent.objects.get(action="SOURCE.MONITORING_UPDATED").details
    assert (details["before"]["cron"], details["after"]["cron"]) == ("0 0 6 * * *", "0 0 */6 * * *")
    assert (
        curator.patch(path, {"enabled": False, "window_start": "", "window_end": None}).json()["next_check_at"] is None
    )


@pytest.mark.parametrize(
    ("values", "field"),
    [({"cron": "6 * * *"}, "cron"), ({"timezone": "Marte"}, "timezone"), ({"window_start": "22:00"}, "window_end")],
)
def test_a_bad_schedule_is_refused_at_once(curator, values, field):
    response = curator.patch(f"{API}connections/{registered().pk}/monitoring/", values)
    assert (response.status_code, list(response.json())) == (400, [field])


def test_checking_now_answers_at_once_and_has_its_limits(curator, settings):
    settings.DATTA_MANUAL_SYNCS_PER_HOUR = 2
    path = f"{API}connections/{registered().pk}/"
    end_runs(curator)
    started = curator.post(f"{path}sync/")
    assert (started.status_code, started.json()["status"]) == (202, "RUNNING")
    newest = curator.get(started.json()["history_url"]).json()["results"][0]
    assert (newest["id"], newest["trigger"], newest["triggered_by"]) == (started.json()["sync_id"], "MANUAL", "curator")
    busy = curator.post(f"{path}sync/")
    assert (busy.status_code, busy.json()["sync_id"]) == (409, newest["id"])
    end_runs(curator)
    assert curator.post(f"{API}syncs/{newest['id']}/cancel/").status_code == 409
    assert curator.post(f"{path}reconcile/").status_code == 202
    end_runs(curator)
    limited = curator.post(f"{path}sync/")
    assert limited.status_code == 429
    assert 0 < int(limited["Retry-After"]) <= 3601
