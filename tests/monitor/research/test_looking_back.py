import json
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from audit.models import AuditEvent
from ingestion.models import Document
from monitor.models import Monitoring
from tests.support.api import API, api_as, browser_as, march, registered, show
from tests.support.research import articles, catch_up
from tests.support.screens import Screen


@pytest.fixture
def document(db):
    """Article 2 changes on the 5th; the document is gone from the 9th to the 11th; a change waits since the 15th."""
    source = registered()
    first, second = articles("Objeto.", "Prazo de 30 dias."), articles("Objeto.", "Prazo de 45 dias.")
    third = articles("Objeto novo.", "Prazo de 45 dias.")
    for day, html in [(1, first), (3, first), (5, second), (7, third), (9, None), (11, third)]:
        show(source, html, march(day))
    show(source, articles("Objeto novo.", "Prazo de 60 dias."), march(15), hold=True)
    return Document.objects.get()


def screen(name, document, **query):
    return Screen(browser_as("viewer").get(reverse(f"research-{name}", args=[document.pk]), query))


def test_the_text_on_a_date_says_how_sure_it_is(document):
    sure, unsure = (screen("text", document, at=at).text for at in ("2026-03-02", "04/03/2026"))
    assert "30 dias" in sure
    assert "podia já ter mudado" not in sure
    assert "última vez em 03/03/2026 09:00, e a mudança foi vista em 05/03/2026 09:00" in unsure
    assert "removido da fonte desde 09/03/2026" in screen("text", document, at="2026-03-10").text
    assert "A primeira é de 01/03/2026" in screen("text", document, at="2020-01-01").text
    assert "Data inválida" in screen("text", document, at="31/02/2026").text


def test_dates_are_asked_and_shown_in_the_sources_time_zone(document):
    Monitoring.objects.update(timezone="Asia/Tokyo")
    text = screen("text", document, at="05/03/2026 20:59").text
    assert "30 dias" in text
    assert "a mudança foi vista em 05/03/2026 21:00" in text
    assert "Asia/Tokyo" in text


def test_the_current_text_points_to_what_was_not_applied(document):
    text = screen("text", document).text
    assert "45 dias" in text
    assert "mudança que não foi aplicada" in text
    assert "mudança que não foi aplicada" not in screen("text", document, version=1).text


def test_any_two_versions_compare(document):
    page = screen("compare", document, old=1, new=3)
    assert page.texts(".dt-provision h3") == ["Art. 1º", "Art. 2º"]
    assert "45" in page.texts(".dt-provision ins")
    assert "têm o mesmo texto" in screen("compare", document).text
    api, address = api_as("viewer"), f"{API}documents/{document.pk}/compare/"
    [change] = api.get(address, {"old": 2, "new": 1}).json()["provisions"]
    assert (change["old"], change["new"]) == ("Art. 2º Prazo de 45 dias.", "Art. 2º Prazo de 30 dias.")
    assert [api.get(address, {"old": old}).status_code for old in (9, "x", 2**62)] == [404, 400, 404]


def test_an_articles_history_is_the_same_with_or_without_the_index(document):
    api, address = api_as("viewer"), f"{API}documents/{document.pk}/history/"
    behind = api.get(address, {"article": "art. 2º"}).json()["results"]
    assert [(each["number"], each["text"][-8:], len(each["provisions"])) for each in behind] == [
        (4, "45 dias.", 0),
        (None, "", 0),
        (2, "45 dias.", 1),
        (1, "30 dias.", 0),
    ]
    catch_up()
    assert api.get(address, {"article": "2"}).json()["results"] == behind
    assert api.get(address, {"article": "abc"}).status_code == 400
    page = screen("article", document, article="2")
    assert (page.texts("del"), page.texts("ins")) == (["30"], ["45"])
    assert "A fonte mudou entre 03/03/2026 09:00 e 05/03/2026 09:00" in page.text
    assert "Nenhuma versão" in screen("article", document, article="99").text


def test_the_export_is_whole_although_nothing_is_indexed_and_the_same_through_every_door(document):
    context = document.source.context
    address = f"{API}contexts/{context.pk}/passages/"
    body = api_as("viewer").get(address).getvalue()
    lines = [json.loads(line) for line in body.splitlines()]
    assert [(line["valid_from"][8:10], (line["valid_to"] or "")[8:10]) for line in lines if line["article"] == "2"] == [
        ("01", "05"),
        ("05", "09"),
        ("11", ""),
    ]
    assert len({line["id"] for line in lines}) == len(lines)
    assert browser_as("viewer").get(reverse("research-export", args=[context.pk])).getvalue() == body
    printed = StringIO()
    call_command("passages", context.name, stdout=printed)
    assert printed.getvalue() == body.decode()
    current = api_as("viewer").get(address, {"in_force": "true"}).getvalue().splitlines()
    assert list(map(json.loads, current)) == [line for line in lines if line["in_force"]]
    assert AuditEvent.objects.filter(action="CONTEXT.EXPORTED").count() == 4
