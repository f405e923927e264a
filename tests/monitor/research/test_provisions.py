"""Items, inner provisions and revocations, in search, history and the pages."""

import json

import pytest
from django.urls import reverse

from ingestion.models import Document, Snapshot
from ingestion.search.indexing import flag_other_editions
from ingestion.search.models import Progress
from tests.support.api import API, api_as, browser_as, march, registered, show
from tests.support.pages import paragraphs
from tests.support.research import catch_up
from tests.support.screens import Screen, at

pytestmark = pytest.mark.django_db
NOTE = "(Revogado pela Lei nº 9, de 2017)"


def norm(first="dez", second="dez"):
    return paragraphs(
        "1.1 Aplica-se o item 1.2 e o item 1.2.1.",
        f"1.2 O prazo é de {first} dias:",
        "a) para poços;",
        f"1.20 O aviso é de {second} dias.",
        "ANEXO II",
        f"1.2 A multa é de {second} reais.",
    )


def law(*head, second="Art. 2º A tampa será de aço."):
    cites = "Art. 3º Vale o art. 1º, II, desta Lei."
    return paragraphs(*head, "Art. 1º O poço terá:", "I - tampa;", "II - placa.", second, cites)


def history(document, address):
    return api_as("viewer").get(f"{API}documents/{document}/history/", {"article": address})


def search(query):
    return api_as("viewer").get(f"{API}search/", {"q": query}).json()["results"]


@pytest.mark.parametrize("indexed", [False, True])
def test_an_item_has_a_history_of_its_own(indexed):
    source = registered()
    for day, page in enumerate([norm(), norm(second="vinte"), norm("trinta", "vinte")], 1):
        document = show(source, page, march(day)).document_id
    if indexed:
        catch_up()
    expected = {"1.2": [3, 1], "item 1.2, a": [1], "Anexo 2": [2, 1], "1.2 do anexo II": [2, 1], "art. 12": []}
    assert {typed: [w["number"] for w in history(document, typed).json()["results"]] for typed in expected} == expected
    assert "não é o endereço" in history(document, "prazo").json()["article"][0]


def test_an_address_finds_its_provision_before_those_that_cite_it():
    source = registered()
    show(source, norm(), march(1), key="norma")
    show(source, law(), march(1))
    catch_up()
    assert [hit["path"] for hit in search("1.2")] == ["1.2", "1.2, a", "Anexo II, 1.2", "1.1"]
    assert [hit["path"] for hit in search("anexo 2")] == ["Anexo II"]
    for typed in ("art. 1º, II", "inciso II do artigo 1"):
        assert (search(typed)[0]["path"], search(typed)[0]["snippet"]) == ("Art. 1º, II", "II - placa.")
    assert not search("art. 1º, III")


def test_a_revoked_article_is_shown_as_revoked():
    source = registered()
    show(source, law(), march(1))
    document = show(source, law(second=f"<s>Art. 2º A tampa será de aço.</s> {NOTE}"), march(2)).document_id
    catch_up()
    wordings = history(document, "2").json()["results"]
    assert [(each["text"][:17], each["revoked"]) for each in wordings] == [
        ("Art. 2º (Revogado", True),
        ("Art. 2º A tampa s", False),
    ]
    assert [(hit["snippet"], hit["revoked"]) for hit in search("revogado")] == [(f"Art. 2º {NOTE}", True)]
    screen = Screen(browser_as("viewer").get(reverse("research-article", args=[document]), {"article": "2"}))
    assert screen.texts(".dt-panel .dt-badge")[0] == "Revogado"


def test_a_norm_stored_by_an_earlier_reader_is_shown_as_revoked_everywhere():
    source = registered()
    show(source, law(), march(1))
    change = show(source, law(NOTE), march(2))
    catch_up()
    Snapshot.objects.update(reader="earlier", revocation="", revocation_cause="")
    Progress.objects.update(edition="2.1", basis="earlier")
    flag_other_editions()
    catch_up()

    sentence, document, api = "Norma revogada pela Lei nº 9, de 2017", Document.objects.get(), api_as("viewer")
    assert document.changes.count() == 2
    assert api.get(f"{API}documents/{document.pk}/").json()["revocation"] == sentence
    assert api.get(f"{API}documents/{document.pk}/text/").json()["revocation"] == sentence
    versions = api.get(f"{API}documents/{document.pk}/versions/").json()["results"]
    assert [each["revocation"] for each in versions] == [sentence, ""]
    assert [each["revoked"] for each in history(document.pk, "art. 1, I").json()["results"]] == [True, False]
    assert [hit["revoked"] for hit in search("placa")] == [True]
    lines = b"".join(api.get(f"{API}contexts/{source.context_id}/passages/").streaming_content).splitlines()
    assert {json.loads(line)["revocation"] for line in lines} == {sentence}
    browser = browser_as("viewer")
    for address in (
        *(at("ingestion_document_change", document), at("ingestion_version_change", change.new_version_id)),
        *(at("ingestion_change_change", change), reverse("research-search") + "?q=placa"),
        *(reverse(f"research-{name}", args=[document.pk]) + "?article=1" for name in ("text", "compare", "article")),
    ):
        text = Screen(browser.get(address)).text
        assert sentence in text, address
        assert "Vigente" not in text, address
    for address in (at("ingestion_document_changelist") + "?state=revoked", at("ingestion_version_changelist")):
        assert "Revogada" in Screen(browser.get(address)).texts(".dt-badge")
