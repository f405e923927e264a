from concurrent.futures import ThreadPoolExecutor

import pgtrigger
import pytest
from django.db import DatabaseError, connection

from audit import log
from audit.models import AuditEvent

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def events():
    return [log.record("TEST", None, number, text="ação\0\ud800", nested={"é": [1.5, None]}) for number in range(3)]


def test_chain_holds_under_concurrent_writers(events):
    def write(number):
        log.record("TEST", None, number=number)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(12)))
    assert (AuditEvent.objects.count(), list(log.broken_links())) == (15, [])


def test_database_refuses_to_alter_or_delete_an_event(events):
    with pytest.raises(DatabaseError):
        AuditEvent.objects.update(actor="outra")
    with pytest.raises(DatabaseError):
        AuditEvent.objects.all().delete()


def test_altered_and_missing_events_break_the_chain(events):
    with pgtrigger.ignore("audit.AuditEvent:append_only"):
        AuditEvent.objects.filter(pk=events[2].pk).update(actor="outra")
        AuditEvent.objects.filter(pk=events[0].pk).delete()
    assert list(log.broken_links()) == events[1:]
