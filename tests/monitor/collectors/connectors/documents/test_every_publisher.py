"""What holds for every connector that collects documents."""

import pytest
from django.core.management import CommandError, call_command

from ingestion.models import Document
from monitor.engine.fetch.worker import fetch_due
from monitor.engine.ingest.worker import ingest_due
from monitor.engine.runs.starting import cancel, request_run
from monitor.models import Check
from tests.monitor.collectors.connectors.contract import days_ago
from tests.monitor.collectors.connectors.mocks.publisher import BLOCK_PAGE, NOT_FOUND, today
from tests.support.engine import reconcile, sync
from tests.support.origin import Response


@pytest.fixture
def add(publisher):
    options = {} if publisher.connector == "ons" else {"start_date": today().isoformat()}
    return lambda: publisher.add_source(**options)


def test_with_default_options_the_first_load_is_a_baseline_and_what_follows_is_news(publisher, news):
    source = publisher.add_source(publisher.url.rstrip("/") + "/")
    assert (source.runs.get().status, Document.objects.count(), news()) == ("COMPLETED", 2, [])
    publisher.publish("c", days=45)
    assert sync(source).documents_new == 1
    assert [(change.kind, "45 dias" in str(change.provisions)) for change in news()] == [("NEW", True)]
    assert publisher.downloads == {"a": 1, "b": 1, "c": 1}


def test_a_document_that_fails_is_retried_until_it_comes_and_silences_no_news(publisher, add, news):
    publisher.file_faults["b"] = NOT_FOUND
    source = add()
    assert source.runs.get().status == "PARTIAL"
    publisher.publish("c")
    for fault in (BLOCK_PAGE, Response("", 403), NOT_FOUND, NOT_FOUND):
        publisher.file_faults["b"] = fault
        assert (sync(source).status, Document.objects.count()) == ("PARTIAL", 2)
    assert [change.kind for change in news()] == ["NEW"]
    publisher.file_faults.clear()
    assert (sync(source).status, Document.objects.count()) == ("COMPLETED", 3)


def test_a_list_that_is_no_list_fails_the_run_and_the_first_load_is_still_a_baseline(publisher, add, news):
    publisher.list_fault = NOT_FOUND
    source = add()
    publisher.list_fault = BLOCK_PAGE
    assert (source.runs.get().status, reconcile(source).status) == ("FAILED", "FAILED")
    publisher.list_fault = None
    assert (sync(source).documents_new, news()) == (2, [])


@pytest.mark.parametrize("publisher", ["dou"], indirect=True)
def test_a_sync_cancelled_between_the_list_and_its_documents_loses_none(publisher, add, news):
    source = add()
    publisher.publish("c")
    run = request_run(source, None)
    fetch_due()
    ingest_due()
    cancel(run, None)
    assert not publisher.downloads["c"]
    assert sync(source).documents_new == len(news()) == 1


def test_one_bad_row_is_reported_and_the_rest_is_stored(publisher, add):
    publisher.rows["a"] |= {"File": None, "urlTitle": None, "url": None}
    run = add().runs.get()
    assert (run.status, run.documents_new) == ("PARTIAL", 1)
    assert "1 registro não pôde ser lido" in run.error


def test_reconciliation_finds_what_is_missing_extra_and_different_and_the_next_sync_repairs_it(publisher, news):
    source = publisher.add_source(**{} if publisher.connector == "ons" else {"start_date": days_ago(1).isoformat()})
    row = publisher.rows["a"]
    publisher.publish("a", days=60)
    publisher.rows["a"] = row  # so that the list gives no sign of it
    publisher.withdraw("b")
    publisher.publish("c")
    run = reconcile(source)
    assert (run.status, run.missing, run.extra, run.different) == ("DRIFTED", 1, 1, 1)
    assert (news(), Document.objects.filter(listed=False).count()) == ([], 0)
    assert sync(source).status == "COMPLETED"
    assert sorted(change.kind for change in news()) == ["MODIFIED", "NEW"]
    assert Document.objects.filter(listed=False).count() == 1
    run = reconcile(source)
    assert (run.status, run.note.endswith("comparados: 2.")) == ("MATCHED", True)


@pytest.mark.parametrize("publisher", ["ons"], indirect=True)
def test_the_probe_command_says_whether_the_service_answers_as_expected(publisher, add, capsys):
    source, checks = add(), Check.objects.count()
    call_command("probe", source.pk)
    assert capsys.readouterr().out.count("OK · ") == 2
    publisher.file_faults = {"a": BLOCK_PAGE, "b": BLOCK_PAGE}
    with pytest.raises(CommandError, match="não responde como esperado"):
        call_command("probe", source.pk)
    assert "FALHOU" in capsys.readouterr().out
    assert Check.objects.count() == checks
