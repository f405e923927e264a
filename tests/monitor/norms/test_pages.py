"""The screens of norms, on the demo's own story and on laws of this file."""

from datetime import timedelta
from html import escape
from urllib.parse import parse_qs, urlsplit

import lxml.html
import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.models import AuditEvent
from datta.demo import company, laws, portal
from ingestion.models import Document, Version
from ingestion.reading.model import Provision
from ingestion.reading.structure import passages
from monitor.models.norms import Citation, DocumentNorm, Norm
from monitor.norms import service, worker
from monitor.norms.admin import listings
from monitor.norms.admin.identity_form import IdentityForm
from monitor.norms.admin.linked_text import LinkedText
from tests.support.api import browser_as, registered, show
from tests.support.pages import page

pytestmark = pytest.mark.slow

POLICY = next(iter(company.TEXTS))
PRESIDENT = "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta e eu sanciono a seguinte Lei:"


class Sites:
    def __init__(self):
        self.source, self.browser = registered(), browser_as("curator")

    def publish(self, key, html):
        change = show(self.source, html, timezone.now(), key=key.strip("/"))
        self.settle()
        return change

    def demo(self, path, edition=0):
        return self.publish(path, portal.pages(edition, timezone.localdate(), 1)[path])

    def federal(self, heading, *lines):
        body = [heading, "Dispõe sobre os prazos.", PRESIDENT, *lines]
        return self.publish(heading, page("".join(f"<p>{escape(line)}</p>" for line in body), heading))

    def settle(self):
        while worker.run_batch():
            pass

    def open(self, path):
        response = self.browser.get(path if path.startswith("/") else f"/admin/{path}", follow=True)
        assert response.status_code == 200, path
        return lxml.html.fromstring(response.text).get_element_by_id("main")

    def words(self, path, part=None):
        shown = self.open(path)
        return words_of(shown.get_element_by_id(part) if part else shown)


def words_of(element):
    return " ".join(element.text_content().split())


def of_change(change):
    return f"ingestion/change/{change.pk}/change/"


def of_norm(norm, view="change"):
    return f"norms/norm/{norm.pk}/{view}/"


@pytest.fixture
def sites(db):
    return Sites()


@pytest.fixture
def water(sites):
    norm = service.norm_named(company.WATER_LAW_URN)
    service.add_name(norm, company.WATER_LAW_NAME, None)
    return norm


def test_the_demos_story_from_the_act_to_the_consolidated_text(sites, water):
    law = sites.demo(laws.WATER, 1).document
    sites.demo(POLICY)
    of_law = f"ingestion/document/{law.pk}/change/"
    assert "não consolidada" not in sites.words(of_law)

    act = sites.demo("/diario/lei-202.html", 1)
    day = f"{timezone.localdate() + timedelta(30):%d/%m/%Y}"
    made = sites.words(of_change(act), "made")
    assert "Altera os arts. 3º e 3º-A da Lei municipal nº 101, de 2020" in made
    assert f"Em vigor a partir de{day}" in made
    [citing] = sites.open(of_change(act)).get_element_by_id("citations").iter("li")
    assert "Política de Atendimento ao Cliente, Art. 3º" in words_of(citing)
    for path in (of_law, f"research/documents/{law.pk}/text/", of_norm(water), "norms/norm/?show=behind"):
        assert "Alterada, ainda não consolidada" in sites.words(path), path
    for path in ("", "norms/norm/calendar/"):
        assert day in sites.words(path)
    projected = sites.open(f"norms/documentnorm/{law.pk}/projected/")
    assert "não é oficial" in words_of(projected)
    assert any("com três dias de antecedência" in words_of(each) for each in projected.iter("ins"))
    assert laws.NOTICE in sites.words(f"norms/documentnorm/{law.pk}/projected/?show=text", "text")
    assert laws.NOTICE not in sites.words(f"research/documents/{law.pk}/text/")

    caught_up = sites.demo(laws.WATER, 2)
    assert "Lei municipal nº 202" in sites.words(of_change(caught_up), "confirmed")
    assert "Política de Atendimento ao Cliente, Art. 3º" in sites.words(of_change(caught_up), "citations")
    assert "não consolidada" not in sites.words(of_law)
    assert "Não há o que projetar" in sites.words(f"norms/documentnorm/{law.pk}/projected/")
    assert "Consolidada 2 alterações" in sites.words(of_norm(water), "amended_by")
    assert "Política de Atendimento ao Cliente" in sites.words(of_norm(water), "citing")
    assert "Lei municipal nº 101" in sites.words(of_norm(act.document.identity.norm), "amends")


def test_a_divergence_shows_both_wordings_and_a_measure_is_provisional(sites):
    heading = "LEI Nº 7.001, DE 2 DE MAIO DE 2001"
    law = sites.federal(heading, "Art. 1º O prazo é de trinta dias.", "Art. 2º Não há multa.").document
    act = sites.federal(
        "MEDIDA PROVISÓRIA Nº 900, DE 3 DE MARÇO DE 2026",
        "Art. 1º A Lei nº 7.001, de 2 de maio de 2001, passa a vigorar com as seguintes alterações:",
        "“Art. 1º O prazo é de <b>dez</b> dias.” (NR)",
        "Art. 2º Esta Medida Provisória entra em vigor após decorridos dez dias úteis de sua publicação.",
    )
    made = sites.words(of_change(act), "made")
    assert "O texto não permite calcular a data" in made
    assert "dez dias úteis de sua publicação" in made
    assert "Provisória" in sites.words(f"ingestion/document/{law.pk}/change/").partition("de 2026")[2]
    assert "perde a eficácia" in sites.words(f"norms/documentnorm/{law.pk}/projected/")

    change = sites.federal(heading, "Art. 1º O prazo é de doze dias.", "Art. 2º Não há multa.")
    for path in (of_change(change), of_norm(law.identity.norm, "amendments") + "?show=divergent"):
        sides = [words_of(each) for each in sites.open(path).xpath("//*[@class='dt-sides']//p")]
        assert sides == ["Art. 1º O prazo é de <b>dez</b> dias.", "Art. 1º O prazo é de doze dias."]
    assert "diverge do ato" in sites.words(f"ingestion/document/{law.pk}/change/")
    assert "1 alteração diverge" in sites.words("")


def test_a_citation_leads_to_its_provision_in_the_version_shown(sites, water):
    sites.demo(laws.WATER)
    policy = sites.demo(POLICY).document
    html = portal.pages(0, timezone.localdate(), 1)[POLICY]
    sites.publish(POLICY, html.replace("na véspera", "com três dias de folga").replace("A fatura", "A conta do mês"))
    for number, wording in ((1, "na véspera"), (2, "com três dias de folga")):
        text = sites.open(f"research/documents/{policy.pk}/text/?version={number}")
        tariff, warning, own = text.xpath("//*[@id='text']//p//a")
        assert tariff.text == f"art. 2º da {company.WATER_LAW_NAME}"
        assert [each.text_content() for each in sites.open(warning.get("href")).iter("mark")] == [
            "II - ser avisado das interrupções programadas."
        ]
        assert wording in sites.words(own.get("href"), "cited")
    assert "não tem texto em vigor deste dispositivo: Art. 99" in sites.words(
        of_norm(water, "provision") + "?path=Art. 99"
    )


def test_links_and_marks_leave_the_text_as_it_is(sites):
    version = Version.objects.get(document=sites.federal("LEI Nº 7.001, DE 2 DE MAIO DE 2001", "Art. 1º Sim.").document)
    service.norm_named("CLT")
    filler = st.sampled_from(["<script>", "a & b", "“x”", "\n", "palavra " * 600, "&amp;", "💧"])
    provision = st.tuples(st.lists(filler, max_size=3), st.integers(1, 9), st.lists(filler, max_size=2), st.booleans())

    @settings(max_examples=25, deadline=None, derandomize=True)
    @given(st.lists(provision, min_size=1, max_size=4))
    def check(drawn):
        provisions = [
            Provision(f"Seção {at}", None, " ".join(["Vale", *before, f"o art. {cited}º da CLT,", *after]), in_force)
            for at, (before, cited, after, in_force) in enumerate(drawn)
        ]
        linked, anchors = LinkedText(version, provisions, "Seção 0"), []
        for each in passages(provisions):
            shown = lxml.html.fromstring(f"<p>{linked.passage(each.path)}</p>")
            assert shown.text_content() == each.text
            assert {element.tag for element in shown.iter()} <= {"p", "a", "mark"}
            anchors += [(parse_qs(urlsplit(a.get("href")).query)["path"][0], a.text) for a in shown.iter("a")]
        cited = [number for _before, number, _after, in_force in drawn if in_force]
        assert " ".join(text for _, text in anchors).split() == " ".join(f"art. {n}º da CLT" for n in cited).split()
        assert {path for path, _ in anchors} == {f"Art. {n}º" for n in cited}

    check()


def test_norms_are_found_by_number_or_name(sites, water):
    sites.demo(laws.WATER)
    federal, consumers = service.norm_named("Lei 101/2020"), service.norm_named("CDC")
    for typed, expected in {
        "101": {water, federal},
        "Lei nº 101, de 2020": {water, federal},
        "101/21": set(),
        water.urn: {water},
        "lei da agua": {water},
        "ABASTECIMENTO DE AGUA": {water},
        "8.078/90": {consumers},
        "cdc": {consumers},
        "consumidor": {consumers},
        "%": set(),
    }.items():
        assert set(sites.browser.get("/admin/norms/norm/", {"q": typed}).context["cl"].result_list) == expected, typed


def test_a_viewer_can_follow_a_norm_that_nobody_watches(sites):
    consumers, sites.browser = service.norm_named("CDC"), browser_as("viewer")
    for name, path in (("CDC", of_norm(consumers)), ("CLT", "norms/norm/?q=CLT")):
        [link] = [each.get("href") for each in sites.open(path).iter("a") if "Acompanhar" in words_of(each)]
        [field] = sites.open(link).xpath("//*[@name='norm']")
        assert service.parse(field.value).key == service.parse(name).key


@pytest.mark.parametrize(
    ("typed", "place", "town", "body", "expected"),
    [
        ("Lei 8.078/1990", "", "", "", "place"),
        ("Lei 8.078/1990", "br", "", "", "urn:lex:br:federal:lei:1990-09-11;8078"),
        ("Lei 8.078/1990", "bahia", "", "", "urn:lex:br;bahia:estadual:lei:1990;8078"),
        ("Lei 8.078/1990", "sao.paulo", "São Paulo", "", "urn:lex:br;sao.paulo;sao.paulo:municipal:lei:1990;8078"),
        ("Lei 8.078/1990", "br", "Campinas", "", "place"),
        ("Lei municipal 12/2020", "br", "", "", "place"),
        ("Lei municipal 12/2020", "bahia", "", "", "town"),
        ("Lei 8.078", "bahia", "", "", "norm"),
        ("Portaria 12/2025", "bahia", "", "", "body"),
        ("Portaria 12/2025", "bahia", "Ilhéus", "Guarda", "urn:lex:br;bahia;ilheus:guarda:portaria:2025;12"),
        ("Portaria 12/2025", "br", "", "bcb", "urn:lex:br:banco.central.brasil:portaria:2025;12"),
        (company.WATER_LAW_URN, "", "", "", company.WATER_LAW_URN),
    ],
)
def test_an_answer_gives_a_urn_or_names_the_field_that_it_lacks(db, typed, place, town, body, expected):
    form = IdentityForm({"norm": typed, "place": place, "town": town, "body": body})
    assert ([form.cleaned_data["norm"]] if form.is_valid() else list(form.errors)) == [expected]


def test_a_curator_answers_who_made_a_norm_and_names_it(sites):
    document = sites.demo("/diario/portaria-12.html").document
    base = f"/admin/norms/documentnorm/{document.pk}/"
    assert "Portaria nº 12" in sites.words("norms/documentnorm/")
    assert "Qual norma é este documento?" in sites.words(f"ingestion/document/{document.pk}/change/")
    assert "Diga o órgão" in sites.browser.post(f"{base}correct/", {"norm": "Portaria 12/2025", "place": "br"}).text

    def answer(view, **fields):
        assert sites.browser.post(f"{base}{view}/", fields).status_code == 302
        sites.settle()
        return DocumentNorm.objects.get(pk=document.pk)

    assert answer("deny").state == "NOT_A_NORM"
    assert answer("undo").state == "UNSURE"
    norm = answer("correct", norm="Portaria MME 12/2025", place="br").norm
    assert "MME" in sites.words(of_norm(norm))
    assert "Portaria nº 12" not in sites.words("norms/documentnorm/")

    adding = f"/admin/{of_norm(norm, 'add-name')}"
    assert "já designa uma norma" in sites.browser.post(adding, {"name": "CLT"}).text
    sites.browser.post(adding, {"name": "Portaria <i>do</i> Horário"})
    assert "Portaria <i>do</i> Horário" in sites.words(of_norm(norm), "names")
    sites.browser.post(f"/admin/{of_norm(norm, 'remove-name')}", {"slug": norm.names.get().slug})
    assert not norm.names.exists()
    assert AuditEvent.objects.filter(action__startswith="NORM.", actor="curator").count() == 5


def test_a_long_list_of_citations_says_where_it_ends(sites, water, monkeypatch):
    sites.demo(POLICY)
    path = of_norm(water, "citations")
    assert "Art. 3º, II" not in sites.words(f"{path}?article=2", "citations")
    assert "Art. 3º, II" in sites.words(f"{path}?article=art. 3º&document={Document.objects.get().pk}", "citations")
    assert "Há mais citações" not in sites.words(path)
    monkeypatch.setattr(listings, "MOST_CITATIONS", Citation.objects.filter(norm=water).count() - 1)
    assert "Há mais citações" in sites.words(path)
    for query in ("document=x", f"document={'9' * 40}"):
        assert sites.browser.get(f"/admin/{path}?{query}").status_code == 404
    assert Norm.objects.count() == 1
