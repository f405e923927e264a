import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ValidationError
from django.db import connections, transaction

from ingestion.models import Change
from ingestion.versions import feed
from ingestion.versions.decisions import approve
from tests.support.api import march, registered, show, user_as
from tests.support.pages import law


def read(after="", limit=100, **filters):
    page = feed.read_feed(Change.objects.filter(**filters), after, limit)
    return [change.pk for change in page.changes], page.cursor


def in_a_thread(pool, function):
    def run():
        try:
            return function()
        finally:
            connections.close_all()

    return pool.submit(run)


def test_a_change_that_commits_after_a_later_one_is_not_missed(transactional_db):
    source, written, may_commit = registered(), threading.Event(), threading.Event()

    @transaction.atomic
    def write_slowly():
        change = show(source, law(1), march(1), key="lenta")
        written.set()
        may_commit.wait(10)
        return change

    with ThreadPoolExecutor() as pool:
        slow = in_a_thread(pool, write_slowly)
        assert written.wait(10)
        quick = show(source, law(2), march(1), key="rápida")
        first, cursor = read()
        may_commit.set()
    assert slow.result().pk < quick.pk
    assert (first, read(cursor)[0]) == ([quick.pk], [slow.result().pk])


def test_racing_readers_all_see_each_change_once_in_one_order(transactional_db):
    source, finished = registered(), threading.Event()

    def write(writer):
        return [show(source, law(day), march(day), key=writer).pk for day in range(1, 11)]

    def follow():
        seen, cursor = [], ""
        while True:
            last_round = finished.is_set()
            page, cursor = read(cursor, 3)
            seen += page
            if last_round and not page:
                return seen

    with ThreadPoolExecutor(6) as pool:
        readers = [in_a_thread(pool, follow) for _ in range(3)]
        try:
            writers = [in_a_thread(pool, lambda name=name: write(name)) for name in "abc"]
            written = [pk for writer in writers for pk in writer.result()]
        finally:
            finished.set()
    first, *others = (reader.result() for reader in readers)
    assert (sorted(first), others) == (sorted(written), [first, first])


def test_a_change_enters_when_it_is_approved(db):
    source = registered()
    pending, applied = show(source, law(), march(1), key="a", hold=True), show(source, law(), march(2), key="b")
    first, cursor = read()
    approve(pending, user_as("curator"))
    assert (first, read(cursor)[0]) == ([applied.pk], [pending.pk])


def test_a_cursor_outlives_the_restore_of_an_older_dump(db):
    source = registered()
    show(source, law(1), march(1))
    read()
    with transaction.atomic():
        for day in (2, 3, 4):
            show(source, law(day), march(day))
        _, cursor = read()
        transaction.set_rollback(True)  # what the dump did not hold
    found_again = show(source, law(4), march(5))
    assert read(cursor)[0] == [found_again.pk]


def test_a_filtered_page_is_short_only_at_the_end(db, monkeypatch):
    monkeypatch.setattr(feed, "BATCH_SIZE", 2)
    source = registered()
    last = [show(source, law(), march(1), key=str(number)) for number in range(7)][-1]
    assert read(document=last.document)[0] == [last.pk]


def test_a_cursor_that_no_answer_gave_is_refused(db):
    for cursor in ("12", "p", "p-1", "p7fffffffffffffff"):
        with pytest.raises(ValidationError):
            read(cursor)
