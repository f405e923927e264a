import pgtrigger
import pytest

from ingestion.db.compression import pack
from ingestion.models import Original, Version
from ingestion.versions.snapshots import digest
from monitor.engine.runs.dispatch import tick
from monitor.models import Monitoring, Reconciliation
from tests.support.engine import add_source, outcomes, reconcile, sync
from tests.support.pages import index, law

pytestmark = pytest.mark.usefixtures("transactional_db")

CONSTANT = {"ETag": '"sempre"'}


@pytest.fixture
def source(origin):
    origin.serve("/a", law(), headers=CONSTANT)
    origin.serve("/b", law(1), headers=CONSTANT)
    return add_source(origin.serve("/", index("/a", "/b"), headers=CONSTANT))


def counts(run):
    return run.status, run.missing, run.extra, run.different


def test_matching_source_is_fetched_without_validators(source, origin):
    origin.log.clear()
    assert counts(reconcile(source)) == ("MATCHED", 0, 0, 0)
    assert [request.status for request in origin.log] == [200, 200, 200]
    source.refresh_from_db()
    assert source.trusts_validators


def test_change_behind_a_constant_etag_is_found_then_versioned(source, origin):
    origin.serve("/a", law(15), headers=CONSTANT)
    assert sync(source).status == "NO_CHANGES"
    run = reconcile(source)
    assert counts(run) == ("DRIFTED", 0, 0, 1)
    assert (run.findings.get().subject, Version.objects.count()) == (origin.url("/a"), 3)
    assert outcomes(sync(source))["/a"] == "MODIFIED"
    origin.serve("/b", law(2), headers=CONSTANT)
    assert outcomes(sync(source))["/b"] == "MODIFIED"
    assert counts(reconcile(source)) == ("MATCHED", 0, 0, 0)


def test_missing_and_extra_documents_are_reported(source, origin):
    origin.serve("/", index("/a", "/b", "/c"), headers=CONSTANT)
    origin.serve("/c", law(3))
    origin.remove("/b")
    assert counts(reconcile(source)) == ("DRIFTED", 1, 1, 1)
    assert sync(source).detections.filter(change__kind="NEW", change__baseline=False).count() == 1


def test_honest_server_keeps_being_trusted(source, origin):
    origin.serve("/a", law(15))
    assert counts(reconcile(source)) == ("DRIFTED", 0, 0, 1)
    source.refresh_from_db()
    assert source.trusts_validators


def test_url_that_cannot_be_fetched_is_no_match(source, origin):
    origin.serve("/a", "", status=403)
    assert reconcile(source).status == "FAILED"


def test_damaged_original_is_reported(source):
    with pgtrigger.ignore("ingestion.Original:immutable"):
        Original.objects.filter(pk=Original.objects.first().pk).update(packed=pack(b"outra coisa"))
    assert "hash" in reconcile(source).findings.get().detail


def test_damage_is_found_in_superseded_and_pending_originals_of_each_document(source, origin, monkeypatch):
    monkeypatch.setattr("ingestion.versions.snapshots.BATCH_BYTES", 1)
    origin.serve("/a", law(15))
    sync(source)
    Monitoring.objects.update(change_policy="APENAS_NOTIFICAR")
    origin.serve("/b", law(16))
    sync(source)
    damaged = {"/a": digest(law().encode()), "/b": digest(law(16).encode())}
    with pgtrigger.ignore("ingestion.Original:immutable"):
        Original.objects.filter(pk__in=damaged.values()).update(packed=b"nem descomprime")
    findings = {finding.subject: finding.detail for finding in reconcile(source).findings.all()}
    assert findings.keys() == {origin.url(path) for path in damaged}
    assert all(sha256 in findings[origin.url(path)] for path, sha256 in damaged.items())


def test_it_has_a_weekly_schedule_of_its_own(source):
    monitoring = Monitoring.objects.get()
    assert monitoring.next_reconciliation_at.weekday() == 6
    Monitoring.objects.update(next_reconciliation_at=source.created_at)
    tick()
    assert Reconciliation.objects.get().trigger == "SCHEDULED"
