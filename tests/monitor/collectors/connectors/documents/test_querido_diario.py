import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import ValidationError

from ingestion.models import Document
from monitor.collectors.connectors import CONNECTORS, querido_diario
from monitor.models import Connection
from tests.ingestion.reading.files.builders import typeset
from tests.monitor.collectors.connectors.mocks.publisher import today
from tests.monitor.collectors.connectors.mocks.querido_diario import RECIFE
from tests.support.engine import sync
from tests.support.origin import Response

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
