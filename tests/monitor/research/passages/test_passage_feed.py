import threading

import pytest
from django.db import connection, transaction

from audit.models import AuditEvent
from ingestion.models import Document
from ingestion.reading import Reading
from ingestion.versions import snapshots
from ingestion.versions.backfill import Capture, backfill
from monitor.accounts.memberships import set_access
from monitor.models import Run
from monitor.research.models import Feed
from monitor.research.passages import entries, feed
from monitor.sources.service import context_named, set_archived, update_source
from tests.support.api import API, api_as, march, registered, show, user_as
from tests.support.passage_feed import Index
from tests.support.research import articles


@pytest.fixture
def source(db):
    source = registered()
    Run.objects.update(status=Run.Status.COMPLETED)
    show(source, articles("Fica", "Prazo curto"), march(1))
    return source


@pytest.fixture
def index(source):
    index = Index(api_as("viewer"), source.context)
    index.catch_up()
    return index


def texts(passages):
    return [each["text"] for each in passages if each["article"]]


def test_an_amendment_is_one_upsert_and_then_one_delete(source, index):
    [old] = [name for name, each in index.passages.items() if each["article"] == "2"]
    cursor = index.cursor
    assert index.read_page() == {"results": [], "cursor": cursor, "more": False}
    show(source, articles("Fica", "Prazo longo"), march(2))
    upsert, delete = index.catch_up()
    assert (upsert["op"], upsert["text"], delete) == ("upsert", "Art. 2º Prazo longo", {"op": "delete", "id": old})
    index.cursor = cursor
    assert index.catch_up() == [upsert, delete]
    assert {each["op"] for each in Index(index.api, source.context).catch_up(page_size=1)} == {"upsert"}
    assert AuditEvent.objects.filter(action="CONTEXT.EXPORTED").count() == 2


def test_a_backfill_keeps_every_id_although_a_wording_had_come_and_gone(source, index):
    ids = set(index.passages)
    older = [articles("Fica", "Prazo curto", title="Antes"), articles("Fica", "Prazo nenhum")]
    captures = [Capture(str(n), march(1).replace(year=2020 + n), html.encode()) for n, html in enumerate(older)]
    backfill(Document.objects.get(), captures, None)
    [news] = [each for each in index.catch_up() if each["article"] == "1"]
    assert (news["valid_from"][:4], news["imported_dates"]) == ("2020", ["valid_from"])
    assert set(index.passages) == ids
    assert index.passages == index.export()


def test_a_source_that_moves_to_a_restricted_context_is_deleted_and_its_unread_text_is_never_given(source, index):
    show(source, articles("Fica", "Segredo"), march(2))
    Index(index.api, source.context).catch_up()
    secret = context_named("Sigiloso")
    set_access(secret, None, members=[user_as("curator")])
    update_source(source, None, context=secret)
    assert {news["op"] for news in index.catch_up()} == {"delete"}
    assert index.passages == {}
    assert Index(index.api, secret).ask().status_code == 404
    assert "Art. 2º Segredo" in texts(Index(api_as("curator"), secret).catch_up())


def test_what_was_read_before_a_change_cannot_overwrite_what_was_recorded_after(source, index):
    row, pk = Feed.objects.get(), Document.objects.get().pk
    earlier = dict(entries.exported(row, [pk]))
    show(source, articles("Fica", "Prazo longo"), march(2))
    index.catch_up()
    assert entries.record(row, earlier) == [pk]
    assert index.catch_up() == []


def test_an_edit_that_is_undone_while_a_reader_is_half_way_leaves_no_trace(source, index):
    late = Index(index.api, source.context)
    late.read_page(page_size=1)
    Document.objects.update(title="Passageiro")
    assert late.read_page(page_size=1)["results"][0]["title"] == "Passageiro"
    Document.objects.update(title="Norma")
    late.catch_up()
    assert late.passages == late.export()


def test_an_empty_page_never_hides_work_that_is_left(source, index, monkeypatch):
    show(source, articles("Outra"), march(1), key="outra")
    index.catch_up()
    update_source(source, None, exclude_selector=".nada")
    show(source, articles("Nova"), march(1), key="nova")
    monkeypatch.setattr(feed, "LONGEST_SECONDS", -1)
    monkeypatch.setattr(feed, "RECORDING_SECONDS", -1)
    assert [index.ask().status_code for _ in range(2)] == [503, 503]
    assert texts(index.catch_up()) == ["Art. 1º Nova"]


def test_a_crash_of_the_reader_deletes_nothing_and_the_document_is_read_again(source, index, monkeypatch):
    update_source(source, None, exclude_selector="p:last-child")
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "read_again", lambda *_: Reading(unreadable="Falhou.", reader_crashed=True))
        assert index.catch_up() == []
    index.catch_up()
    assert texts(index.passages.values()) == ["Art. 1º Fica"]


def test_a_cursor_from_a_past_that_a_restore_undid_is_refused(source, index):
    kept = index.cursor
    with transaction.atomic():
        show(source, articles("Fica", "Perdido"), march(2))
        index.catch_up()
        transaction.set_rollback(True)
    show(source, articles("Fica", "Outro"), march(3))
    Index(index.api, source.context).catch_up()
    assert index.ask().status_code == 410
    assert index.ask(after=kept).status_code == 200


def test_bad_questions_are_refused_by_name(source, index):
    other = context_named("Outro").pk
    bad = [{"after": "p1"}, {"context": other}, {"superseded": True}, {"context": "x"}, {"page_size": "x"}]
    assert [list(index.ask(**asked).json()) for asked in bad] == [["after"]] * 3 + [["context"], ["page_size"]]
    assert list(index.api.get(f"{API}passages/feed/").json()) == ["context"]


def in_thread(work):
    def run():
        try:
            work()
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_a_commit_that_comes_after_a_later_one_is_not_skipped(transactional_db, source, index):
    written, may_commit = threading.Event(), threading.Event()

    @transaction.atomic
    def slowly():
        show(source, articles("Lenta"), march(2), key="lenta")
        written.set()
        may_commit.wait(30)

    thread = in_thread(slowly)
    assert written.wait(30)
    show(source, articles("Rápida"), march(3), key="rapida")
    first = index.catch_up()
    may_commit.set()
    thread.join()
    assert texts(first) == ["Art. 1º Rápida"]
    assert texts(index.catch_up()) == ["Art. 1º Lenta"]


def test_readers_that_race_each_other_and_a_writer_all_end_with_the_export(transactional_db, source):
    indexes = [Index(api_as("viewer"), source.context) for _ in range(3)]
    finished, faults = threading.Event(), []

    def follow(index, size):
        try:
            while not finished.wait(0.01):
                index.read_page(page_size=size)
        except Exception as fault:
            faults.append(fault)

    readers = [in_thread(lambda each=each, n=n: follow(each, 3**n)) for n, each in enumerate(indexes)]
    try:
        for day in range(2, 26):
            show(source, articles("Fica", f"Prazo {day % 3}", f"Dia {day}"), march(day), key=str(day % 4))
            if day % 6 == 0:
                set_archived(source, None, archived=day % 12 != 0)
    finally:
        finished.set()
        for reader in readers:
            reader.join()
    assert faults == []
    for index in indexes:
        index.catch_up()
        assert index.passages == index.export()
        assert len(texts(index.passages.values())) == 14
