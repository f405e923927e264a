"""Walks the URLconf itself, so a route added later is covered without anyone remembering to."""

import json
import re
from collections import Counter
from contextlib import contextmanager

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.urls import URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize

from audit.models import AuditEvent
from ingestion.db.rows import insert_rows, update_rows
from ingestion.models import Change, Context
from tests.support.api import api_as, browser_as, march, registered, show
from tests.support.pages import law

pytestmark = pytest.mark.slow

UNSAFE = ("POST", "PUT", "PATCH", "DELETE")
PUBLIC = {"healthz", "set_language", "login", "login-code", "sso-start", "sso-return"}
PUBLIC |= {"password_reset", "password_reset_done", "password_reset_confirm"}
# What anyone may do: to their own session, password, tokens, subscriptions and messages.
OWN_AFFAIRS = re.compile("subscription|report-schedules|deliver|logout|password_change|apitoken|^second-factor")
ID = 4242
# What a viewer's POST gets, and then PUT, PATCH and DELETE, by the end of the route's name. Any other route answers
# 403 to all. Django lets any method read a page.
NOT_REFUSED = {
    "api-changes-notes": (400, 403),
    "ingestion_change_note": (200, 405),
    "ingestion_change_triage": (403, 405),
    "triage-(inbox|day|mine|team)|^report(-coverage|-print|-sheet)?": (405, 405),
    "RedirectView|alerts_(channel|incident)_history": (302, 302),
    "catch_all_view|view_on_site|alerts_incident_change": (404, 404),
    "alerts_channel_test|auth_user_(password|second-factor)": (403, 405),
    "norms_norm_(amendments|citations|provision|calendar)|documentnorm_(projected|provision)": (405, 405),
    "(auditevent|legislative_.*|reconciliation|norms_norm)_change": (403, 404),
    "(ingestion_.*|connection|sync|documentnorm)_change|change_changelist": (403, 200),
    "(incident|auditevent|ingestion_.*|legislative_.*|monitor_.*|norms_.*)_changelist|legislative_.*_csv": (200, 200),
    "admin:(index|app_list)|context_history|research-(search|article|compare|text)|admin.search": (200, 200),
    "admin:(autocomplete|jsi18n)|_(original|steps|block-page|links)|proof-.*|(transfer|research)-export": (405, 405),
    "api-docs|api-schema|alerts-feed|alerts-calendar": (405, 405),
}
NOT_IN_THE_FIXTURE = re.compile(
    "/(audit-events|ballots|block-pages|bodies|deliveries|incidents|legislators|matters|parties|reconciliations"
    f"|region-rules|report-schedules|subscriptions|votes|amendments|bills|citations|norms|identities)/{ID}/"
)
# With no query and no body. The source's first sync is still running.
READS = {"documents-provision": 400, "passages-feed": 400, "documents-history": 400, "search": 400}
POSTS = {
    **dict.fromkeys(("changes-notes", "connections-list", "connections-import", "contexts-list"), 400),
    **dict.fromkeys(("connections-reconcile", "connections-sync"), 409),
    "region-rules-list": 400,
    "report-schedules-list": 400,
    "subscriptions-list": 201,
}


def routes(patterns=None, prefix="/"):
    """One address for each route, with every parameter filled in."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        template, names = normalize(entry.pattern.regex.pattern)[0]
        path = prefix + template % {name: "monitor" if name == "app_label" else ID for name in names}
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, path)
        else:
            yield path


def is_api(path):
    return hasattr(resolve(path).func, "cls")


@pytest.fixture
def paths(db):
    """A source, its sync, a document, a version and a pending change all have the id that the addresses name."""
    tables = [
        model._meta.db_table for app in ("ingestion", "monitor") for model in apps.get_app_config(app).get_models()
    ]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT setval(pg_get_serial_sequence(table_name, 'id'), %s - (table_name = 'ingestion_change')::int,"
            " false) FROM information_schema.columns WHERE column_name = 'id' AND table_name = ANY(%s)",
            [ID, tables],
        )
    source = registered()
    show(source, law(30), march(1))
    assert show(source, law(15), march(2), hold=True).pk == source.pk == ID
    found = sorted(set(routes()))
    assert {f"/api/v1/changes/{ID}/approve/", "/admin/login/", "/metrics"} <= set(found)
    return found


def test_nothing_answers_without_a_login(paths, client):
    for path in paths:
        name = resolve(path).view_name
        for method in () if name in PUBLIC else ("GET", *UNSAFE):
            response = client.generic(method, path)
            if is_api(path):
                assert response.status_code == 401, (method, path)
            elif name in ("alerts-feed", "alerts-calendar"):
                assert response.status_code in (404, 405), (method, path)
            else:
                assert response.get("Location", "").startswith("/admin/login/?next="), (method, path)


def test_a_viewer_changes_nothing_and_each_refusal_is_audited(paths):
    api, browser = api_as("viewer"), browser_as("viewer")
    refused = []
    for path in paths:
        name = resolve(path).view_name
        post, others = next((pair for end, pair in NOT_REFUSED.items() if re.search(f"({end})$", name)), (403, 403))
        for method in () if name in PUBLIC or OWN_AFFAIRS.search(name) else UNSAFE:
            with rows_written() as written:
                status = (api if is_api(path) else browser).generic(method, path).status_code
            assert status == (post if method == "POST" else others), (method, path)
            assert written == ({"audit_auditevent": 1} if status == 403 else {}), (method, path)
            if status == 403:
                refused.append((method, path))
    events = AuditEvent.objects.filter(action="ACCESS.DENIED", actor="viewer").order_by("pk")
    assert [(event.details["method"], event.details["path"]) for event in events] == refused


def test_writes_are_seen_even_when_they_bypass_djangos_cursor(paths):
    with rows_written() as written:
        insert_rows([Context(name="Outro")])
        update_rows([Change.objects.get(pk=ID)], ["status"])
    assert written == {"ingestion_context": 1, "ingestion_change": 1}


def test_a_viewer_reads_the_api_and_a_curator_also_writes(paths):
    viewer, curator = api_as("viewer"), api_as("curator")
    for path in filter(is_api, paths):
        match = resolve(path)
        methods = getattr(match.func, "actions", None) or dir(match.func.cls)
        name = match.view_name.removeprefix("api-")
        if name.startswith("channels"):
            assert (viewer.get(path).status_code, curator.post(path).status_code) == (403, 403), path
        elif name not in ("schema", "unknown"):
            usual = 404 if NOT_IN_THE_FIXTURE.search(path) else 200
            assert viewer.get(path).status_code == (READS.get(name, usual) if "get" in methods else 405), path
            with transaction.atomic():
                assert curator.post(path).status_code == (POSTS.get(name, usual) if "post" in methods else 405), path
                transaction.set_rollback(True)


def test_a_user_with_no_role_reads_no_data(paths):
    client = browser_as("viewer")
    apps.get_model("auth.User").objects.get(username="viewer").groups.clear()
    for path in paths:
        if not resolve(path).view_name.endswith(("logout", "api-schema")):
            response = client.get(path)
            assert response.status_code < 500 or path == "/healthz", path
            assert response.status_code != 200 or not re.search(rb"127\.0\.0\.1:9|Lei n", response.getvalue()), path


def test_every_endpoint_refuses_what_it_does_not_know(paths):
    client, refused = api_as("admin"), set()
    events = AuditEvent.objects.count()
    for path in filter(is_api, paths):
        if resolve(path).view_name in ("api-unknown", "api-schema", "api-docs"):
            continue
        for method in ("GET", *UNSAFE):
            for name, query, body in (("filtro", "?filtro=1", {}), ("campo", "", {"campo": 1})):
                if path.endswith("/import/") and method == "POST":
                    response = client.post(path + query, body, format="multipart")
                else:
                    response = client.generic(method, path + query, json.dumps(body), "application/json")
                if response.status_code != 405:
                    assert (response.status_code, list(response.json())) == (400, [name]), (method, path)
                    refused.add((method, path))
    assert {("POST", "/api/v1/subscriptions/"), ("GET", "/api/v1/votes/csv/")} <= refused
    assert AuditEvent.objects.count() == events


def test_whatever_was_read_can_be_sent_back(paths):
    client, edited = api_as("admin"), set()
    channel = {"name": "Equipe", "kind": "WEBHOOK", "url": "http://127.0.0.1:9/avisos"}
    channel_id = client.post("/api/v1/channels/", channel).json()["id"]
    subscription_id = client.post("/api/v1/subscriptions/", {"channel": channel_id}).json()["id"]
    own = [f"/api/v1/channels/{channel_id}/", f"/api/v1/subscriptions/{subscription_id}/"]
    for path in [*filter(is_api, paths), *own]:
        for method in {"put", "patch"} & set(getattr(resolve(path).func, "actions", ())):
            if (shown := client.get(path)).status_code == 200:
                response = getattr(client, method)(path, shown.json())
                assert response.status_code == 200, (method, path, response.json())
                edited.add(path)
    assert {*own, f"/api/v1/connections/{ID}/", f"/api/v1/connections/{ID}/monitoring/"} <= edited


def test_no_page_answers_with_an_empty_405(paths):
    browser = browser_as("admin")
    for path in paths:
        if path.startswith(("/admin/", "/language/")):
            response = browser.get(path)
            if response.status_code == 302:
                response = browser.get(response["Location"], follow=True)
                assert response.status_code in (200, 404), path
            assert response.status_code != 405, path
    assert "nada foi salvo" in browser.put(f"/admin/ingestion/change/{ID}/approve/").text


@contextmanager
def rows_written():
    """By table, as Postgres counts them in the test's transaction, whatever code wrote them."""
    before, written = _write_counts(), {}
    yield written
    written.update(_write_counts() - before)


def _write_counts():
    with connection.cursor() as cursor:
        cursor.execute("SELECT relname, n_tup_ins + n_tup_upd + n_tup_del FROM pg_stat_xact_user_tables")
        return Counter(dict(cursor.fetchall()))
