import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ingestion.models import Context
from ingestion.versions.decisions import mark_reviewed
from monitor.accounts.tokens import revoke_token
from monitor.models import ApiToken, Check, Finding, Run, Target
from monitor.sources.api.connections import ConnectionSerializer, MonitoringSerializer
from tests.support.api import API, api_as, browser_as, march, registered, show, user_as
from tests.support.pages import law

pytestmark = pytest.mark.slow


def test_pages_are_bounded_and_newest_first(viewer):
    Context.objects.bulk_create(Context(name=f"Contexto {number}") for number in range(101))
    page = viewer.get(f"{API}contexts/").json()
    assert (list(page), page["count"]) == (["count", "next", "previous", "results"], 101)
    assert page["results"][0]["name"] == "Contexto 100"
    sizes = {"": 20, "1": 1, "100": 100, "5000": 100, "0": 1, "muitos": 20}
    assert {size: len(viewer.get(f"{API}contexts/?page_size={size}").json()["results"]) for size in sizes} == sizes


def test_query_counts_do_not_grow_with_page_size(db):
    client, user, source = api_as("admin"), user_as("curator"), registered()
    sync, reconciliation = (
        source.runs.get(),
        Run.objects.create(connection=source, kind="RECONCILIATION", status="FAILED"),
    )
    for day in range(1, 6):
        other = registered(f"/{day}")
        Context.objects.create(name=str(day))
        mark_reviewed(show(other, law(day), march(day)), user)
        document = show(source, law(day), march(day)).document_id
        target = Target.objects.create(connection=source, url=str(day))
        Check.objects.create(run=sync, target=target, checked_at=march(day), outcome="NEW")
        Finding.objects.create(run=reconciliation, kind="EXTRA")
        for kind in Run.Kind:
            Run.objects.create(connection=source, kind=kind, status="FAILED", triggered_by=user)
    lists = [
        *(
            "contexts",
            "connections",
            "syncs",
            "reconciliations",
            "documents",
            "changes",
            "changes/feed",
            "audit-events",
        ),
        *(f"connections/{source.pk}/syncs", f"connections/{source.pk}/reconciliations", f"syncs/{sync.pk}/checks"),
        *(f"reconciliations/{reconciliation.pk}/findings", f"documents/{document}/versions"),
    ]
    for path in lists:
        counts = []
        for size in (1, 5):
            with CaptureQueriesContext(connection) as queries:
                assert len(client.get(f"{API}{path}/?page_size={size}").json()["results"]) == size, path
            assert not [query for query in queries if '"packed' in query["sql"]], path
            counts.append(len(queries))
        assert counts[1] <= counts[0], path  # a list that fits in one page is not counted


def test_a_token_stops_working_when_revoked_or_its_user_is_disabled(curator, viewer):
    assert viewer.get(API).json()["role"] == "viewer"
    revoke_token(ApiToken.objects.get(user__username="viewer"), None)
    User.objects.filter(username="curator").update(is_active=False)
    for client in (viewer, curator):
        response = client.get(API)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Token")


def test_a_session_cannot_write_without_its_csrf_token(db):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user_as("curator"))
    assert client.get(f"{API}contexts/").status_code == 200
    assert client.post(f"{API}contexts/", {"name": "A"}, "application/json").status_code == 403


def test_a_bad_body_is_refused_with_its_cause(curator):
    bodies = {
        b"[]": (400, "objeto JSON"),
        b"null": (400, "objeto JSON"),
        b'{"name": ': (400, "JSON válido"),
        b'{"name": NaN}': (400, "JSON válido"),
        b'{"name": "\\ud800"}': (400, "JSON válido"),
        b'{"name": "\xe7"}': (400, "UTF-8"),
        b'{"name": "a\\u0000"}': (400, "nulo"),
        b'{"a": [{"\\u0000": 1}]}': (400, "nulo"),
        b'{"a": %s}' % (b"[" * 50 + b"]" * 50): (400, "níveis"),
        b"[" * 100_000: (400, "JSON válido"),
        b'{"name": "%s"}' % (b"a" * 2**21): (413, "2 MiB"),
    }
    for body, (status, cause) in bodies.items():
        response = curator.post(f"{API}contexts/", body, content_type="application/json")
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), body[:40]
    assert curator.post(f"{API}contexts/", "name=a", content_type="text/plain").status_code == 415
    assert curator.post(f"{API}contexts/", HTTP_TRANSFER_ENCODING="chunked").status_code == 411
    assert not Context.objects.exists()
    saved_by_notepad = b'\xef\xbb\xbf{"name": "A"}\r\n'
    assert curator.post(f"{API}contexts/", saved_by_notepad, content_type="application/json").status_code == 201


def test_a_bad_address_is_refused_in_json(viewer):
    huge = "9" * 5000
    not_found = [
        "nada/",
        "nada",
        "documents/abc/",
        f"documents/{2**63}/",
        f"syncs/{huge}/checks/",
        f"syncs/?page={huge}",
    ]
    invalid = ["kind=X", "connection=x", f"connection={huge}", "baseline=talvez", "since=0001-01-01", "x=%00"]
    invalid = [f"changes/?{query}" for query in invalid] + ["changes/feed/?after=x", f"changes/?{'a&' * 2000}"]
    for status, paths in ((404, not_found), (400, invalid)):
        for path in paths:
            response = viewer.get(API + path)
            assert (response.status_code, response["Content-Type"]) == (status, "application/json"), path[:40]


def test_an_unknown_field_is_named_at_any_depth_and_nothing_is_saved(curator):
    path = f"{API}connections/{registered().pk}/"
    body = {"name": "Outro", "monitoring": {"cronn": "0 6 * * *"}, "credentials": {"usename": "fiscal"}}
    problems = curator.patch(path, body).json()
    assert {name: list(inner) for name, inner in problems.items()} == {
        "monitoring": ["cronn"],
        "credentials": ["usename"],
    }
    assert "username" in problems["credentials"]["usename"][1]
    assert curator.get(path).json()["name"] != "Outro"
    assert len(curator.patch(path, dict.fromkeys(map(str, range(5000)))).json()) == 20


def test_a_filter_that_would_go_unheeded_is_refused(viewer):
    source = registered().pk
    unheeded = {
        "changes/?kind=NEW&kind=REMOVED": "kind",
        "changes/feed/?status=PENDING": "status",
        "changes/feed/?page=2": "page",
        f"connections/{source}/syncs/?status=FAILED": "status",
        f"connections/{source}/?archived=true": "archived",
    }
    for path, name in unheeded.items():
        response = viewer.get(API + path)
        assert (response.status_code, list(response.json())) == (400, [name]), path
    change = show(registered(), law(30), march(1)).pk
    for path in ("", "feed/", f"{change}/", f"{change}/provisions/"):
        assert viewer.get(f"{API}changes/{path}?max_provisions=1").status_code == 200, path
    assert viewer.head(f"{API}changes/?kind=NEW").status_code == 200


def test_a_missing_slash_keeps_the_method(curator):
    response = curator.post(f"{API}contexts", {"name": "A"})
    assert (response.status_code, response["Location"]) == (308, f"{API}contexts/")


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)
# Not the address: a generated host name would be looked up.
FIELDS = sorted({*ConnectionSerializer.Meta.fields, *MonitoringSerializer.Meta.fields} - {"url"})


def test_no_value_of_any_field_is_a_server_error(curator):
    path = f"{API}connections/{registered().pk}/"

    @settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(FIELDS), values)
    def check(field, value):
        with transaction.atomic():
            body = {"monitoring": {field: value}} if field in MonitoringSerializer.Meta.fields else {field: value}
            response = curator.patch(path, {"credentials": {"headers": {}}, **body})
            transaction.set_rollback(True)
        assert response.status_code in (200, 400)

    check()


def test_the_docs_are_served_from_here_to_those_logged_in(viewer):
    schema = viewer.get(f"{API}schema/").json()
    validate_schema(schema)
    assert f"{API}connections/{{id}}/sync/" in schema["paths"]
    page = browser_as("viewer").get(f"{API}docs/").text
    assert "swagger-ui-bundle.js" in page
    assert "//" not in page
