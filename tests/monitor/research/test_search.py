import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from ingestion.search import finding
from monitor.engine.queue import background
from monitor.models import Job, Monitoring
from monitor.research import indexer
from monitor.sources.service import context_named, update_source
from tests.support.api import API, api_as, browser_as, march, registered, show
from tests.support.research import articles, catch_up
from tests.support.screens import Screen

LAW = articles(
    "Os editais de licitação listarão os materiais.",
    "O edital observará a Lei nº 14.133, de 1º de abril de 2021.",
    "São assegurados o contraditório e a ampla defesa.",
    "A defesa será ampla, conforme as resoluções e a REN 1.000/2021.",
    "Vale a tensão &lt;69 kV &amp; &lt;script&gt;alert(1)&lt;/script&gt; no e-CAC, como na Lei 14.133/21.",
    "A Portaria 14.133, de 2019, vale até 2021.",
)


@pytest.fixture
def ask(db):
    client = api_as("viewer")
    return lambda q, **more: client.get(f"{API}search/", {"q": q, **more})


def found(response, field="article"):
    assert response.status_code == 200, response.json()
    return [hit[field] for hit in response.json()["results"]]


def test_queries_find_what_a_reader_of_portuguese_expects(ask):
    show(registered(), LAW, march(1))
    catch_up()
    expected = {
        "edital": "12",
        "EDITAIS": "12",
        "material licitacoes": "1",
        "resolução": "4",
        "resolucao": "4",
        "ampla defesa": "34",
        '"ampla defesa"': "3",
        "“AMPLA DEFESA": "3",
        '"editais de licitacao"': "1",
        '"edital de licitação"': "",
        "edital -material": "2",
        'defesa -"ampla defesa"': "4",
        "materiais OU contraditorio": "13",
        "o edital da licitação": "1",
        "14.133": "256",
        "14133": "256",
        "lei nº 14.133/2021": "25",
        "14133/21": "25",
        "1.000/2021": "4",
        "1.000/2020": "",
        "133": "",
        "e-cac": "5",
        "edital'); & | ! <-> :* \\ % _": "12",
    }
    assert {q: "".join(sorted(found(ask(q)))) for q in expected} == expected


def test_the_law_itself_comes_before_those_that_cite_it_and_words_in_order_before_scattered(ask):
    source = registered()
    show(source, LAW, march(1))
    show(source, articles("Normas gerais.", title="L14133"), march(1), key="propria")
    catch_up()
    assert found(ask("14.133"), "title")[0] == "L14133"
    assert found(ask("ampla defesa")) == ["3", "4"]
    show(source, articles("Vide art. 7º, art. 7º.", *[None] * 5, "Outro assunto qualquer."), march(1), key="remissao")
    catch_up()
    assert found(ask("art. 7º")) == ["7", "1"]
    assert found(ask("defesa será ampla")) == ["4"]


def test_a_date_is_taken_in_each_sources_time_zone(ask):
    here, west = registered("/a"), registered("/b")
    Monitoring.objects.filter(pk=west.pk).update(timezone="America/Rio_Branco")
    for source in (here, west):
        show(source, articles("Tarifa antiga"), march(1))
        show(source, articles("Tarifa nova"), march(4, hour=4))  # the 4th in São Paulo, still the 3rd in Acre
    catch_up()
    assert found(ask("antiga")) == []
    assert found(ask("antiga", at="2026-03-03"), "connection") == [here.pk]
    assert found(ask("nova", at="03/03/2026"), "connection") == [west.pk]
    assert found(ask("tarifa", at="2026-03-02"), "snippet") == ["Art. 1º Tarifa antiga"] * 2
    assert found(ask("tarifa", at="2026-02-01")) == []


def test_filters_narrow_to_a_context_or_a_source(ask):
    one, other, empty = registered("/a"), registered("/b"), context_named("Vazio")
    update_source(other, None, context=context_named("Outro"))
    for source in (one, other):
        show(source, articles("Tarifa"), march(1))
    catch_up()
    assert found(ask("tarifa", connection=one.pk), "connection") == [one.pk]
    assert found(ask("tarifa", context=context_named("Outro").pk), "connection") == [other.pk]
    assert found(ask("tarifa", context=empty.pk)) == []


def test_a_document_that_the_index_is_behind_on_is_left_out_and_counted(ask):
    source = registered()
    show(source, articles("Tarifa antiga"), march(1))
    catch_up()
    show(source, articles("Tarifa nova"), march(2))
    assert (found(ask("antiga")), ask("antiga").json()["unindexed"]) == ([], 1)
    assert "aguarda o índice" in Screen(browser_as("viewer").get(reverse("research-search"), {"q": "antiga"})).text
    catch_up()
    assert (found(ask("nova")), ask("nova").json()["unindexed"]) == (["1"], 0)


def test_too_many_matches_are_said_to_be_cut_and_queries_do_not_grow_with_the_page(ask, monkeypatch):
    source = registered()
    for number in range(8):
        show(source, articles("Tarifa"), march(1), key=f"lei{number}")
    catch_up()
    assert ask("tarifa").json()["truncated"] is False
    counts = []
    for size in (1, 8):
        with CaptureQueriesContext(connection) as queries:
            assert len(set(found(ask("tarifa", page_size=size), "id"))) == size
        counts.append(len(queries))
    assert counts[0] == counts[1]
    monkeypatch.setattr(finding, "MOST_RANKED", 5)
    assert (ask("tarifa").json()["count"], ask("tarifa").json()["truncated"]) == (5, True)


def test_bad_input_names_its_parameter(ask):
    for q, more, name in [("", {}, "q"), ("lei", {"at": "ontem"}, "at"), ("lei", {"context": "x"}, "context")]:
        assert (ask(q, **more).status_code, list(ask(q, **more).json())) == (400, [name])
    page = Screen(browser_as("viewer").get(reverse("research-search"), {"q": "lei", "at": "ontem"}))
    assert "Data inválida" in page.text


def test_the_page_highlights_words_keeps_markup_as_text_and_leads_to_the_article(db):
    show(registered(), LAW, march(1))
    catch_up()
    browser = browser_as("viewer")
    page = Screen(browser.get(reverse("research-search"), {"q": "tensoes script"}))
    assert page.texts("mark")[0] == "tensão"
    assert "<69 kV & <script>alert(1)</script>" in page.text
    assert not page.tree.cssselect("#results script")
    [link] = [link for link in page.links() if link.endswith("#found")]
    assert "Art. 5º Vale a tensão" in Screen(browser.get(link.removesuffix("#found"))).texts("#found")[0]


def test_the_indexer_yields_to_syncs_but_is_not_starved(ask, monkeypatch):
    show(registered(), articles("Tarifa"), march(1))
    assert Job.objects.update(not_before=march(1))
    indexer.INDEXING.work()
    assert found(ask("tarifa")) == []
    monkeypatch.setattr(background, "LONGEST_WAIT_SECONDS", 0)
    indexer.INDEXING.work()
    assert found(ask("tarifa")) == ["1"]
