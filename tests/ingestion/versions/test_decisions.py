from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from audit import log
from audit.models import AuditEvent
from ingestion.models import Change, Version
from ingestion.versions import decisions
from monitor.models import Connection
from tests.support.api import march, registered, show
from tests.support.pages import law
from tests.support.waiting import wait_until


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


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("decide", "done"), [(decisions.approve_all, 6), (decisions.review_all, 8)])
def test_a_sync_that_takes_the_documents_in_another_order_fails_neither_side(carla, pending, decide, done):
    def curator():
        with closing(connection):
            return decide(pending, carla)

    def is_waiting():
        cursor.execute("SELECT FROM pg_locks WHERE NOT granted")
        return cursor.rowcount

    source = Connection.objects.get()
    with ThreadPoolExecutor() as pool, transaction.atomic(), connection.cursor() as cursor:
        show(source, law(50), march(3), key="lei7", hold=True)
        decided = pool.submit(curator)
        wait_until(is_waiting)
        show(source, law(50), march(3), key="lei0", hold=True)
    assert decided.result() == done
    assert Change.objects.filter(status=Change.Status.SUPERSEDED).count() == 2
    assert AuditEvent.objects.filter(actor="carla").count() == done
