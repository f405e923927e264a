import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import log
from audit.models import AuditEvent
from ingestion import decisions
from ingestion.models import Change, Version
from tests.support.api import march, registered, show
from tests.support.pages import law


@pytest.fixture
def carla(db):
    return User.objects.create(username="carla")


@pytest.fixture
def pending(db):
    source = registered()
    for number in range(8):
        show(source, law(30), march(1), key=f"lei{number}")
    return [show(source, law(10 + number), march(2), key=f"lei{number}", hold=True) for number in range(8)]


def test_approving_many_gives_each_its_own_version_and_event_and_skips_the_decided(carla, pending):
    decisions.reject(Change.objects.get(pk=pending[0].pk), carla)
    assert decisions.approve_all(pending, carla) == 7
    approved = Change.objects.filter(decided_by=carla, reviewed_by=carla, status=Change.Status.APPLIED)
    assert {(change.new_version.document_id, change.new_version.snapshot_id) for change in approved} == {
        (change.document_id, change.snapshot_id) for change in pending[1:]
    }
    assert sorted(Version.objects.filter(in_force=True).values_list("number", flat=True)) == [1] + [2] * 7
    events = AuditEvent.objects.filter(action="CHANGE.APPROVED", actor="carla").order_by("pk")
    assert [event.details["change"] for event in events] == [change.pk for change in pending[1:]]
    assert list(log.broken_links()) == []


@pytest.mark.parametrize("decide", [decisions.approve_all, decisions.reject_all, decisions.review_all])
def test_more_changes_take_no_more_queries(carla, pending, decide):
    def queries(changes):
        with CaptureQueriesContext(connection) as made:
            assert decide(changes, carla) == len(changes)
        return len(made)

    assert queries(pending[:2]) == queries(pending[2:])
