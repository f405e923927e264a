import time

import pytest
from django.db import Error, connection, transaction

from audit import log
from audit.models import AuditEvent
from ingestion.db import backend


def ask(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


@pytest.mark.parametrize("size", [1, 7, 30, 31])
def test_an_iterator_gives_every_row_of_one_moment_and_holds_nothing_in_the_server(transactional_db, monkeypatch, size):
    monkeypatch.setattr(backend, "SPOOL_MEMORY_BYTES", 500)
    log.append([log.draft("TEST", None, number=number) for number in range(30)])
    expected, rows = list(AuditEvent.objects.values()), AuditEvent.objects.values().iterator(chunk_size=size)
    first = next(rows)
    assert (ask("SELECT count(*) FROM pg_cursors"), connection.in_atomic_block) == (0, False)
    log.record("TEST", None)
    connection.close()
    assert [first, *rows] == expected


def test_the_limit_on_silence_holds_for_each_transaction_and_no_longer(transactional_db, monkeypatch):
    def fall_silent():
        with transaction.atomic():
            time.sleep(0.5)
            ask("SELECT 1")

    monkeypatch.setattr(connection, "idle_transaction_limit", "1min")
    with transaction.atomic():
        assert ask("SHOW idle_in_transaction_session_timeout") == "1min"
    assert ask("SHOW idle_in_transaction_session_timeout") == "0"
    connection.idle_transaction_limit = "10ms"
    with pytest.raises(Error):
        fall_silent()
    assert ask("SELECT 1") == 1
