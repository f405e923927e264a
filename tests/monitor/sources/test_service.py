import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction

from audit.models import AuditEvent
from ingestion.models import Original, Version
from monitor.models import Connection
from monitor.sources.service import context_named, credential_headers, ensure_source, set_archived, update_source
from tests.support.engine import add_source
from tests.support.pages import law

pytestmark = pytest.mark.usefixtures("transactional_db")

URL = "http://127.0.0.1:9/leis"


def ensure(url=URL, context="Energia", **values):
    return ensure_source(None, url=url, context=context_named(context), **values)


def test_one_source_per_normalised_url_strategy_and_context():
    first, created = ensure()
    assert created
    assert ensure(" HTTP://127.0.0.1:9/x/../leis?utm_source=x#topo ", context=" energia") == (first, False)
    assert ensure(strategy="DOWNLOAD_FILES")[1]
    assert ensure(context="Saúde")[1]
    assert first.runs.count() == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("url", "file:///etc/passwd"),
        ("url", "http://10.0.0.1/"),
        ("max_depth", 6),
        ("max_pages", 0),
        ("max_pages", 501),
        ("connector", "camara"),
        ("include_selector", "div["),
        ("ignore_patterns", "("),
        ("revision_pattern", "("),
        ("extra_ca", "não é PEM"),
    ],
)
def test_bad_value_is_refused_by_name(field, value):
    with pytest.raises(ValidationError) as refusal:
        ensure(**{field: value})
    assert list(refusal.value.message_dict) == [field]


def test_context_is_never_guessed():
    with pytest.raises(ValidationError, match="context"):
        ensure_source(None, url=URL)


def test_api_strategy_needs_a_connector():
    with pytest.raises(ValidationError, match="connector"):
        ensure(strategy="API_CURSOR")


def test_credentials_are_encrypted_and_do_not_move_to_another_host(origin):
    source = add_source(origin.serve("/", law()), credential_headers=credential_headers(headers={"X-Key": "segredo"}))
    assert "segredo" not in str([*Connection.objects.values(), *AuditEvent.objects.values()])
    assert update_source(source, None, url=origin.url("/b")).credential_headers == {"X-Key": "segredo"}
    assert update_source(source, None, url="http://127.0.0.2:9/").credential_headers == {}


def test_robots_override_is_audited():
    update_source(ensure()[0], None, ignore_robots=True)
    details = AuditEvent.objects.get(action="SOURCE.UPDATED").details
    assert details == {"before": {"ignore_robots": False}, "after": {"ignore_robots": True}}


def test_registering_an_archived_source_again_brings_it_back():
    set_archived(ensure()[0], None, archived=True)
    source, created = ensure()
    assert (created, source.archived_at) == (False, None)
    assert source.monitoring.next_check_at


def test_database_refuses_to_lose_history(origin):
    add_source(origin.serve("/", law()))
    version = Version.objects.get()
    attempts = [
        lambda: Version.objects.all()._raw_delete("default"),
        lambda: Original.objects.update(size=0),
        lambda: Version.objects.create(
            document=version.document, number=2, snapshot=version.snapshot, valid_from=version.valid_from
        ),
    ]
    for attempt in attempts:
        with pytest.raises(DatabaseError, match=r"pgtrigger|one_version_in_force"), transaction.atomic():
            attempt()
