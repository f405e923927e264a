import pytest

from audit.models import AuditEvent
from ingestion.models import Change, Version
from ingestion.versions.decisions import NotPendingError, approve, reject
from monitor.accounts.service import create_user
from tests.support.engine import add_source, sync
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")

NOTIFY = {"change_policy": "APENAS_NOTIFICAR"}


@pytest.fixture
def curator():
    return create_user("curadoria", "curator")[0]


@pytest.fixture
def amend(origin):
    source = add_source(origin.serve("/", law()), monitoring=NOTIFY)

    def amended(days):
        origin.serve("/", law(days) + f"<!-- {len(origin.log)} -->")
        return Change.objects.filter(detection__run=sync(source)).first()

    return amended


def in_force():
    return Version.objects.get(in_force=True).number


def test_change_waits_and_is_audited_once(amend):
    change = amend(15)
    assert (change.status, in_force(), amend(15)) == ("PENDING", 1, None)
    assert AuditEvent.objects.filter(action="SOURCE.CHANGE_DETECTED").count() == 1


def test_approval_dates_the_version_from_when_the_source_showed_it(amend, curator):
    change = amend(15)
    approve(change, curator)
    assert (in_force(), Change.objects.get(pk=change.pk).new_version.valid_from) == (2, change.detected_at)
    assert amend(15) is None
    with pytest.raises(NotPendingError):
        reject(change, curator)


def test_newer_change_supersedes_the_older_whose_bytes_stay(amend, curator):
    older, newer = amend(15), amend(10)
    older.refresh_from_db()
    assert (older.status, older.shown_until) == ("SUPERSEDED", newer.detected_at)
    assert b"15 dias" in older.snapshot.original.data
    assert "30 dias" in newer.provisions[0]["old"]
    with pytest.raises(NotPendingError):
        approve(older, curator)


def test_rejected_change_comes_back_only_after_the_page_moves(amend, curator):
    reject(amend(15), curator)
    assert amend(15) is None
    assert amend(30).withdrawal
    assert amend(15).status == "PENDING"
    assert in_force() == 1


def test_new_and_removed_documents_wait_too(origin, curator):
    origin.serve("/a", law())
    source = add_source(origin.serve("/", index("/a")), monitoring=NOTIFY)
    origin.remove("/a")
    origin.serve("/b", law(1))
    origin.serve("/", index("/a", "/b"))
    for _ in range(3):
        sync(source)
    pending = {change.kind: change for change in Change.objects.filter(status="PENDING")}
    assert sorted(pending) == ["MODIFIED", "NEW", "REMOVED"]
    assert Version.objects.filter(in_force=True).count() == 2
    approve(pending["REMOVED"], curator)
    approve(pending["NEW"], curator)
    assert {version.document.url for version in Version.objects.filter(in_force=True)} == {
        origin.url("/"),
        origin.url("/b"),
    }


def test_automatic_policy_writes_no_detection_event(origin):
    source = add_source(origin.serve("/", law()))
    origin.serve("/", law(1))
    assert sync(source).documents_changed == 1
    assert not AuditEvent.objects.filter(action="SOURCE.CHANGE_DETECTED").exists()


def test_rejected_change_does_not_come_back_after_a_long_outage(amend, origin, curator):
    rejected = amend(15)
    reject(rejected, curator)
    origin.serve("/", "<h1>Voltamos logo</h1>")
    for _ in range(3):
        sync(rejected.document.source.connection)
    assert amend(15) is None
    assert list(Change.objects.filter(shown_until=None, baseline=False)) == [rejected]
