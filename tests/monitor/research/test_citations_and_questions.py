import pytest
from django.urls import reverse

from benchmarks import search as benchmark
from ingestion.reading import read
from ingestion.search import finding, lookup
from ingestion.versions import recording
from ingestion.versions.snapshots import new_original, new_snapshot
from monitor.accounts.memberships import set_access
from monitor.sources.service import context_named, update_source
from tests.support.api import API, api_as, browser_as, march, registered, show, user_as
from tests.support.norm_pass import PRESIDENT, capture, run_pass
from tests.support.pages import paragraphs
from tests.support.research import articles, catch_up
from tests.support.screens import Screen

pytestmark = pytest.mark.slow

LONG = [f"§ {number}. Regra geral de número {number}: {'texto comum ' * 30}." for number in range(10, 25)]
CONSUMER = paragraphs(
    "LEI Nº 8.078, DE 11 DE SETEMBRO DE 1990",
    PRESIDENT,
    "Art. 1º Esta Lei protege quem compra.",
    "Art. 2º O consumidor pode desistir do contrato no prazo de sete dias.",
    "Parágrafo único. Os valores pagos serão devolvidos.",
    "Art. 3º O fornecedor observará estas regras.",
    *LONG,
)
OTHER = paragraphs(
    "LEI Nº 9.001, DE 1º DE MARÇO DE 2020",
    PRESIDENT,
    "Art. 1º Aplica-se o art. 2º da Lei nº 8.078, de 1990, o CDC, ao contrato da empresa 12.345.678/0001-90.",
    "Art. 2º A distribuidora deve religar a unidade nos prazos de 24 horas.",
    "Art. 3º O prazo do contrato é de um ano.",
)


@pytest.fixture
def ask(db):
    client = api_as("viewer")
    return lambda q, **more: client.get(f"{API}search/", {"q": q, **more}).json()


@pytest.fixture
def laws(db):
    source = registered(name="Planalto Federal")
    capture(source, "outra", OTHER, at=march(1))
    capture(source, "consumo", CONSUMER, at=march(5))
    run_pass()
    catch_up()
    return source


def places(answer):
    return [f"{hit['url'].rpartition('/')[2]} {hit['path']}" for hit in answer["results"]]


def test_a_citation_comes_first_and_a_norms_name_narrows(ask, laws):
    firsts = {
        "Lei 8.078/1990 art. 2": "consumo Art. 2º",
        "parágrafo único do art. 2º do CDC": "consumo Art. 2º, Parágrafo único",
        "cdc art. 3": "consumo Art. 3º",
        "cdc art. 3, § 17": "consumo Art. 3º, § 17",
        "art. 2 lei 9001": "outra Art. 2º",
        "o que diz o art. 1º do CDC sobre multas?": "consumo Art. 1º",
        "art. 3º do CDC, § 17": "consumo Art. 3º, § 17",
        "art. 2º do CDC, alterado pela Lei 9.001": "consumo Art. 2º",
        "12345678000190": "outra Art. 1º",
    }
    assert {q: places(ask(q))[0] for q in firsts} == firsts
    assert [place.split()[0] for place in places(ask("8.078"))] == ["consumo", "consumo", "outra"]
    narrowed = ask("CDC contrato")
    assert (places(narrowed), narrowed["narrowed_to"]) == (["consumo Art. 2º"], "Lei nº 8.078, de 1990 (CDC)")
    assert places(ask('"CDC" contrato')) == ["outra Art. 1º"]
    assert places(ask("CLT art. 2º")) == []
    assert places(ask("art. 3º do CDC c/c art. 3º da Lei 9.001"))[:2] == ["consumo Art. 3º", "outra Art. 3º"]
    assert places(ask("arts. 3º e 1º do CDC"))[:2] == ["consumo Art. 3º", "consumo Art. 1º"]


def test_passages_with_every_word_come_before_those_that_only_rank_well(ask):
    scattered = f"A tarifa {'texto comum ' * 60} social {'texto comum ' * 60} de energia {'outro ' * 60} no prazo."
    show(registered(), articles("Tarifa social de energia.", scattered, *["O prazo é outro."] * 9), march(1))
    catch_up()
    hits = ask("tarifa social energia prazo")["results"]
    assert [(hit["article"], hit["partial"]) for hit in hits[:2]] == [("2", False), ("1", True)]


def test_a_question_finds_the_words_that_norms_use_for_an_expression(ask):
    texts = ("A venda de imóvel é proibida.", "É vedado condicionar o fornecimento de produto ao de outro.")
    show(registered(), articles(*texts), march(1))
    catch_up()
    assert ask("o que é venda casada?")["results"][0]["article"] == "2"


def test_a_question_is_ranked_while_quotes_and_exclusions_stay_strict(ask, laws):
    answer = ask("qual o prazo para religação?")
    assert (places(answer)[0], answer["approximate"], answer["results"][0]["partial"]) == ("outra Art. 2º", True, True)
    assert "outra Art. 2º" not in places(ask("qual o prazo para religação? -distribuidora"))
    assert places(ask('qual o prazo para religação "sete dias"')) == ["consumo Art. 2º"]
    assert places(ask("qual o prazo para religação?", strict="true")) == places(ask("prazo inexistente")) == []


def test_the_best_passage_is_found_among_more_than_are_ranked(ask, monkeypatch):
    show(registered(), articles(*["A tarifa vale no prazo."] * 60, "O prazo da tarifa de religação."), march(1))
    catch_up()
    monkeypatch.setattr(finding, "MOST_RANKED", 9)
    monkeypatch.setattr(lookup, "PAGES_SAMPLED", 1.5)
    assert ask("qual o prazo da tarifa para religar?")["results"][0]["article"] == "61"


def test_a_dated_search_counts_the_documents_with_no_capture_that_old(ask, laws):
    days = ("2026-02-01", "2026-03-02", "2026-03-06")
    assert [(ask("contrato", at=day)["uncaptured"], ask("contrato", at=day)["count"]) for day in days] == [
        *((2, 0), (1, 2), (0, 3))
    ]
    page = Screen(browser_as("viewer").get(reverse("research-search"), {"q": "contrato", "at": days[1]}))
    assert "1 documento não tem captura tão antiga" in page.text


def test_a_hidden_context_is_in_no_result_count_or_name(ask, laws):
    update_source(laws, None, context=context_named("Sigiloso"))
    set_access(context_named("Sigiloso"), None, members=[user_as("curator")])
    catch_up()
    for q in ("contrato", "CDC contrato", "CDC art. 2º", "qual o prazo?", "8.078"):
        answer = ask(q, at="2026-03-02")
        assert (ask(q)["count"], answer["count"], answer["uncaptured"], answer["narrowed_to"]) == (0, 0, 0, "")
        assert api_as("curator").get(f"{API}search/", {"q": q}).json()["count"]


def test_a_hit_opens_with_its_words_marked_under_the_laws_name(laws):
    browser = browser_as("viewer")
    page = Screen(browser.get(reverse("research-search"), {"q": "como desistir do contrato?"}))
    opened = Screen(browser.get(next(link for link in page.links() if "#found" in link).removesuffix("#found")))
    assert opened.texts("#found mark") == ["desistir", "contrato"]
    assert any("Lei nº 8.078, de 1990 (CDC)" in text for text in opened.texts("h1"))


def test_documents_are_found_by_source_and_by_popular_name(laws):
    client = api_as("viewer")
    expected = {"planalto": 2, "CDC": 1, "defesa do consumidor": 1, "lei 8078/90": 1, "9.001": 1, "CLT": 0}
    assert {q: client.get(f"{API}documents/", {"q": q}).json()["count"] for q in expected} == expected
    page = browser_as("viewer").get(reverse("admin:ingestion_document_changelist"), {"q": "código do consumidor"})
    assert [each.key for each in page.context["cl"].result_list] == ["consumo"]


def test_on_real_codes_every_citation_comes_first_and_most_questions_are_answered(ask, shared):
    source = registered()
    for name, path in benchmark.NORMS.items():
        url, data = f"http://127.0.0.1:9/{name}", (shared / "corpus" / path).read_bytes()
        sighting = recording.Sighting(recording.document_ids(source, {name: url})[name], url, march(1))
        sighting.reading = read(data, url)
        sighting.snapshot = new_snapshot(
            new_original(data), sighting.reading, source.rules, url=url, captured_at=march(1)
        )
        recording.record(source, [sighting])
    run_pass()
    catch_up()
    scores = benchmark.scores(lambda q: ask(q, page_size=benchmark.TOP)["results"])
    assert scores["tuning citations"]["answered"] == scores["tuning citations"]["of"]
    assert scores["tuning questions"]["answered"] >= 0.8 * scores["tuning questions"]["of"]
