import random
import threading

import pytest
from django.db import connection, transaction

from ingestion.models import Document
from ingestion.search import indexing, spans
from ingestion.search.models import Passage, Progress
from monitor.sources.service import update_source
from tests.support.api import march, registered, show
from tests.support.pages import page
from tests.support.research import articles, catch_up

pytestmark = pytest.mark.django_db


def intervals(article=None):
    rows = Passage.objects.filter(article=article) if article else Passage.objects.all()
    return [
        (row.words.split()[-1], row.valid_from.day, row.valid_to and row.valid_to.day)
        for row in rows.order_by("valid_from", "path")
    ]


def test_unchanged_passages_carry_over_and_only_the_new_version_is_read(monkeypatch):
    source = registered()
    show(source, articles("Fica igual", "Prazo curto"), march(1))
    catch_up()
    kept = Passage.objects.get(article="1").pk
    change = show(source, articles("Fica igual", "Prazo longo"), march(5))
    opened, reading_of = [], spans.reading_of
    monkeypatch.setattr(spans, "reading_of", lambda *args: opened.append(args[0].pk) or reading_of(*args))
    catch_up()

    assert opened == [change.snapshot.pk]
    assert Passage.objects.get(article="1", valid_to=None).pk == kept
    assert intervals("2") == [("curto", 1, 5), ("longo", 5, None)]
    assert Document.objects.get().indexed


def test_a_removal_leaves_a_gap():
    source = registered()
    for day, html in [(1, articles("Texto")), (3, None), (7, articles("Texto"))]:
        show(source, html, march(day))
        catch_up()
    assert intervals("1") == [("texto", 1, 3), ("texto", 7, None)]


@pytest.mark.parametrize("seed", range(3))
def test_indexing_step_by_step_equals_indexing_from_scratch(seed):
    rng, source = random.Random(seed), registered()
    for day in range(1, 13):
        texts = [rng.choice(["Sim", "Não", None]) for _ in range(3)]
        show(source, articles("Sempre", *texts) if rng.random() < 0.8 or day == 1 else None, march(day))
        if rng.random() < 0.6:
            catch_up()
    catch_up()
    stepwise = intervals()
    Progress.objects.update(basis="", edition="0")
    assert indexing.flag_other_editions() == 1
    catch_up()
    assert intervals() == stepwise
    assert len(stepwise) > 5


def test_a_rule_edit_reads_the_whole_history_again():
    source = registered()
    for day, word in [(1, "um"), (2, "dois")]:
        show(source, page(f'<p class="x">Aviso sobre jabuticaba</p><p>Art. 1º Texto {word}</p>'), march(day))
    catch_up()
    assert Passage.objects.filter(words__contains="jabuticaba").exists()
    update_source(source, None, exclude_selector=".x")
    catch_up()
    assert not Passage.objects.filter(words__contains="jabuticaba").exists()
    assert intervals("1") == [("um", 1, 2), ("dois", 2, None)]


def test_a_flag_set_while_the_indexer_works_is_kept(monkeypatch):
    source = registered()
    show(source, articles("Antes"), march(1))
    store = indexing._store
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_store", lambda rows: (show(source, articles("Depois"), march(2)), store(rows)))
        indexing.index_batch()
    assert not Document.objects.get().indexed
    catch_up()
    assert intervals("1") == [("antes", 1, 2), ("depois", 2, None)]


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: "\0"], ids=["reading", "storing"])
def test_a_bad_document_waits_alone_and_is_tried_again(monkeypatch, fault):
    source, entry_of = registered(), indexing.entry_of
    for key in ("boa", "ruim", "outra"):
        show(source, articles(key), march(1), key=key)
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "entry_of", lambda *args: fault() if "ruim" in args[0].text else entry_of(*args))
        catch_up()
    assert [document.key for document in Document.objects.filter(indexed=False)] == ["ruim"]
    assert not indexing.has_work()
    Progress.objects.exclude(not_before=None).update(not_before=march(1))
    catch_up()
    assert not Document.objects.filter(indexed=False).exists()


def test_two_indexers_on_one_document_store_it_once(monkeypatch):
    show(registered(), articles("Texto"), march(1))
    store = indexing._store

    def after_the_claim_was_taken_over(revisions):
        monkeypatch.setattr(indexing, "_store", store)
        Progress.objects.update(not_before=march(1))
        catch_up()
        store(revisions)

    monkeypatch.setattr(indexing, "_store", after_the_claim_was_taken_over)
    catch_up()
    assert intervals("1") == [("texto", 1, None)]


def test_a_document_that_a_sync_holds_is_not_waited_for(transactional_db):
    show(registered(), articles("Texto"), march(1))
    indexer = threading.Thread(target=lambda: (indexing.index_batch(), connection.close()))
    with transaction.atomic():
        Document.objects.select_for_update(no_key=True).get()
        indexer.start()
        indexer.join(20)
        assert not indexer.is_alive()
    assert not Document.objects.get().indexed
    catch_up()
    assert Document.objects.get().indexed
    assert intervals("1") == [("texto", 1, None)]


def test_no_column_makes_postgres_sample_many_passages_for_its_statistics():
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT attname FROM pg_attribute WHERE attrelid IN ('search_passage'::regclass, 'passage_terms'::regclass)"
            " AND attnum > 0 AND NOT attisdropped AND coalesce(attstattarget, -1) NOT BETWEEN 0 AND 20"
        )
        assert cursor.fetchall() == []
