"""Walks the URLconf itself, so a route added later is covered without anyone remembering to."""

import json
import re

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize

from audit.models import AuditEvent
from ingestion.models import Change
from tests.support.api import api_as, browser_as, march, registered, show
from tests.support.pages import law

UNSAFE = ("POST", "PUT", "PATCH", "DELETE")
PUBLIC = {"healthz", "set_language", "admin:login"}
PUBLIC |= {"password_reset", "password_reset_done", "password_reset_confirm"}
# What anyone may do: to their own session, password, tokens, subscriptions and messages.
OWN_AFFAIRS = re.compile("subscription|deliver|logout|password_change|apitoken")
ID = 4242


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
            elif name == "alerts-feed":
                assert response.status_code in (404, 405), (method, path)
            else:
                assert response.get("Location", "").startswith("/admin/login/?next="), (method, path)


def test_a_viewer_changes_nothing_and_each_refusal_is_audited(paths):
    api, browser = api_as("viewer"), browser_as("viewer")
    refused = []
    for path in paths:
        name = resolve(path).view_name
        for method in () if name in PUBLIC or OWN_AFFAIRS.search(name) else UNSAFE:
            with CaptureQueriesContext(connection) as queries:
                response = (api if is_api(path) else browser).generic(method, path)
            written = re.findall(r'^\s*(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)', _sql(queries), re.MULTILINE)
            if response.status_code == 403:
                refused.append((method, path))
            assert written == (["audit_auditevent"] if response.status_code == 403 else []), (method, path)
            if response.status_code not in (403, 405):
                assert not is_api(path), (method, path)
                assert _only_shows(response, browser.get(path), name), (method, path)
    events = AuditEvent.objects.filter(action="ACCESS.DENIED", actor="viewer").order_by("pk")
    assert [(event.details["method"], event.details["path"]) for event in events] == refused
    assert Change.objects.get(pk=ID).status == "PENDING"


def test_a_viewer_reads_the_api_and_a_curator_also_writes(paths):
    viewer, curator = api_as("viewer"), api_as("curator")
    for path in filter(is_api, paths):
        if "/channels/" not in path and "/schema/" not in path:
            assert viewer.get(path).status_code in (200, 400, 404, 405), path
            assert curator.post(path).status_code in (200, 201, 202, 400, 404, 405, 409) or "/docs/" in path, path
    assert curator.post("/api/v1/channels/").status_code == 403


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


def _only_shows(response, shown, name):
    """Django lets any method read a page. It must not have been taken as a form or an action."""
    submitted = response.request["REQUEST_METHOD"] == "POST" and name.endswith(("_add", "_change", "_delete"))
    return response.status_code == 404 or (response.status_code == shown.status_code and not submitted)


def _sql(queries):
    return "\n".join(query["sql"] for query in queries)
