import json
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError

from ingestion.models import Document, Version
from monitor.collectors.connectors import CONNECTORS, querido_diario, querido_diario_files
from monitor.models import Connection
from tests.ingestion.reading.files.builders import typeset
from tests.monitor.collectors.connectors.mocks.publisher import today
from tests.monitor.collectors.connectors.mocks.querido_diario import RECIFE
from tests.support.engine import reconcile, sync
from tests.support.origin import Response

MIGRATION = "monitor.migrations.0011_gazettes_by_path"
YESTERDAY = today() - timedelta(1)
NOON = datetime(*YESTERDAY.timetuple()[:3], 12, tzinfo=UTC)


@pytest.fixture
def small_pages(gazettes, monkeypatch):
    gazettes.cap = 6
    monkeypatch.setattr(querido_diario, "MOST_RESULTS", 6)
    monkeypatch.setattr(querido_diario, "PAGE_SIZE", 2)


def add(gazettes, **options):
    return gazettes.add_source(f"{gazettes.url}/gazettes", start_date=YESTERDAY.isoformat(), **options)


def test_a_gazette_scraped_months_after_its_date_is_news(gazettes, news):
    source = add(gazettes, territory_ids=f"{RECIFE}, 3550308", querystring="iluminação")
    assert "Nenhum documento" in source.runs.get().note
    gazettes.publish("7", day=(day := today() - timedelta(100)))
    gazettes.publish("elsewhere", city="3304557")
    gazettes.publish("unrelated", subject="drenagem")
    sync(source)
    assert [change.document.title for change in news()] == [f"Diário Oficial de Recife/PE, {day:%d/%m/%Y}, edição 7"]


@pytest.mark.parametrize(("count", "is_unstable"), [(5, False), (9, False), (4, True)])
def test_pages_the_cap_and_shifting_rows_hide_no_gazette(gazettes, small_pages, news, count, is_unstable):
    gazettes.is_unstable = is_unstable
    for number in range(count):
        gazettes.publish(f"n{number}", scraped=NOON + timedelta(hours=2 * number - 5))
    run = add(gazettes).runs.get()
    assert (run.status, Document.objects.count(), news()) == ("COMPLETED", count, [])
    assert set(gazettes.downloads.values()) == {1}


def test_a_count_that_the_service_does_not_honour_is_reported(gazettes):
    gazettes.list_fault = Response('{"total_gazettes": 3, "gazettes": []}', 200, "application/json")
    source = add(gazettes)
    source.refresh_from_db()
    assert ("não entrega todos" in source.runs.get().error, source.cursor["through"]) == (True, "")


def test_a_service_that_ignores_the_period_is_not_asked_for_every_second_of_it(gazettes):
    gazettes.publish("a", scraped=NOON)
    body = json.dumps({"total_gazettes": 10_000, "gazettes": list(gazettes.rows.values())})
    gazettes.fail("/gazettes", Response(body, 200, "application/json"), times=100)
    run = add(gazettes).runs.get()
    assert ("não entrega todos" in run.error, run.documents_new, run.pages_checked < 50) == (True, 1, True)


def test_a_gazette_stored_as_a_pdf_does_not_change_when_its_text_turns_up(gazettes):
    gazettes.publish("a")
    text_url = gazettes.rows["a"].pop("txt_url")
    gazettes.texts["a.pdf"] = typeset(["Art. 1º Texto do original."])
    source = add(gazettes)
    gazettes.rows["a"]["txt_url"] = text_url
    assert (sync(source).status, Document.objects.count(), gazettes.downloads["a"]) == ("NO_CHANGES", 1, 1)


@pytest.mark.parametrize("options", [{"territory_ids": "Recife"}, {"querystring": "ç" * 500}, {"city": RECIFE}])
def test_options_that_the_service_would_not_take_are_refused(options):
    with pytest.raises(ValidationError):
        CONNECTORS["querido-diario"].validate(Connection(url="http://127.0.0.1/", options=options))


def keep_as_stored(gazettes, name, root):
    """At the service's own kind of path, under this root."""
    path = f"{RECIFE}/2026-01-02/{name}"
    gazettes.rows[name] |= {"url": f"{root}/{path}.pdf", "txt_url": f"{root}/{path}.txt"}
    gazettes.texts[f"{path}.txt"] = gazettes.texts[f"{name}.txt"]


def publish_as_link(gazettes, name):
    gazettes.publish(name)
    gazettes.texts[f"city-{name}.pdf"] = typeset([f"Art. 1º Fica aberta a licitação {name}."])
    gazettes.texts[f"{name}.txt"] = f"{gazettes.files_url}/city-{name}.pdf\n"


def test_a_text_that_is_only_a_link_is_followed_until_the_citys_file_comes(gazettes, news):
    source = add(gazettes)
    publish_as_link(gazettes, "a")
    gazettes.file_faults["city-a"] = Response("", 403)
    assert [sync(source).status for _sync in range(5)] == ["PARTIAL"] * 5
    assert not Document.objects.exists()
    gazettes.file_faults.clear()
    assert (sync(source).status, "licitação a" in str(news()[0].provisions)) == ("COMPLETED", True)
    downloads = gazettes.downloads.copy()
    assert (sync(source).status, gazettes.downloads, len(news())) == ("NO_CHANGES", downloads, 1)


@pytest.mark.parametrize("has_neighbour", [True, False])
def test_an_s3_address_is_read_where_the_files_are_served(gazettes, monkeypatch, has_neighbour):
    public = gazettes.origin.url("/unused/") if has_neighbour else f"{gazettes.files_url}/"
    monkeypatch.setattr(querido_diario_files, "PUBLIC_FILES", public)
    for name, root in [("a", "s3://okbr-qd-migration/"), ("b", gazettes.files_url)][: 1 + has_neighbour]:
        gazettes.publish(name)
        keep_as_stored(gazettes, name, root)
    assert (add(gazettes).runs.get().status, Document.objects.count()) == ("COMPLETED", 1 + has_neighbour)


def test_gazettes_stored_by_0_2_0_keep_their_history_through_the_upgrade_and_a_new_file_host(
    gazettes, news, monkeypatch
):
    with monkeypatch.context() as as_before:
        as_before.setattr(querido_diario, "key_of", lambda url, territory: url)
        as_before.setattr(querido_diario, "link_in", lambda body: "")
        for name in "ab":
            gazettes.publish(name)
        keep_as_stored(gazettes, "a", gazettes.files_url)
        publish_as_link(gazettes, "first")
        source = add(gazettes)
        publish_as_link(gazettes, "long-ago")
        publish_as_link(gazettes, "told")
        sync(source)
    del gazettes.rows["long-ago"]  # the lists of the last days no longer reach it
    old = source.targets.get(url__endswith="long-ago.txt")
    old.hint["scraped"] = (today() - timedelta(60)).isoformat()
    old.save()
    source.refresh_from_db()
    Connection.objects.update(cursor=source.cursor | {"own": {}})
    documents = list(Document.objects.values_list("pk"))
    import_module(MIGRATION).key_by_path(apps, None)
    for row in gazettes.rows.values():
        row |= {name: row[name].replace("127.0.0.1", "localhost") for name in ("url", "txt_url")}
    assert [sync(source).status, sync(source).status, reconcile(source).status] == [
        "COMPLETED",
        "NO_CHANGES",
        "MATCHED",
    ]
    assert (list(Document.objects.values_list("pk")), Version.objects.count()) == (documents, 8)
    # Whoever was told of a gazette that had no text is told of its text, unless it is old or a first capture.
    assert [(change.kind, "licitação told" in str(change.provisions)) for change in news()] == [
        ("NEW", False),
        ("NEW", False),
        ("MODIFIED", True),
    ]
