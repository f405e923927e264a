import pytest

from audit.models import AuditEvent
from ingestion.models import Context
from monitor.collectors.connectors import CONNECTORS
from monitor.collectors.presets import Preset
from monitor.models import Connection
from monitor.sources.admin import registering
from tests.support.engine import outcomes, work
from tests.support.pages import index, law
from tests.support.screens import at

pytestmark = pytest.mark.slow

ADD = "/admin/monitor/connection/add/"


def fill(visitor, address=ADD, **values):
    return visitor.submit(address, **visitor.open(address).values("Salvar") | values)


def test_an_empty_home_leads_to_the_first_source(curator, viewer):
    assert ADD in curator.open("/admin/").links()
    assert ADD not in viewer.open("/admin/").links()
    assert "Você não tem permissão para cadastrar fontes" in viewer.open("/admin/").text


def test_an_address_and_a_context_are_enough_and_a_repeat_leads_to_the_same_source(curator, origin):
    screen = fill(curator, url=origin.url("/lei"), context=" Setor  elétrico ")
    source = Connection.objects.get()
    assert screen.path == at("monitor_connection_change", source)
    assert (source.context.name, source.strategy, source.max_depth, source.max_pages) == (
        ("Setor elétrico", "SCRAPE_TEXT", 1, 25)
    )
    assert "Verificação em andamento" in screen.text

    again = fill(curator, url=origin.url("/lei#topo"), context="setor elétrico")
    assert (again.path, Connection.objects.count()) == (screen.path, 1)
    assert "já estava cadastrada" in again.html


@pytest.mark.parametrize(
    ("field", "value"),
    [("url", ""), ("url", "ftp://127.0.0.1/"), ("context", " "), ("max_depth", "6"), ("ignore_patterns", "(")],
)
def test_a_bad_value_is_refused_beside_its_field_and_leaves_nothing(curator, origin, field, value):
    screen = fill(curator, **{"url": origin.url(), "context": "Novo", field: value})
    assert screen.texts(f"[data-field={field}] .dt-error")
    assert not screen.tree.cssselect("details:not([open]) .dt-error")
    assert not Connection.objects.exists()
    assert not Context.objects.exists()


def test_credentials_are_kept_and_never_shown(curator, origin):
    secrets = {"username": "robo", "password": "s3gredo", "headers": "X-Key: ch4ve"}
    refused = fill(curator, url=origin.url(), context="", **secrets)
    assert "Preencha-o de novo" in refused.texts("[data-field=password]")[0]

    fill(curator, url=origin.url(), context="Testes", **secrets)
    edit = at("monitor_connection_edit", Connection.objects.get())
    for html in (refused.html, curator.open(edit).html):
        assert "s3gredo" not in html
        assert "ch4ve" not in html

    fill(curator, edit, name="Outro nome")
    assert Connection.objects.get().credential_headers["X-Key"] == "ch4ve"
    fill(curator, edit, forget_credentials="on")
    assert Connection.objects.get().credential_headers == {}


def test_saving_an_untouched_form_edits_nothing(curator, origin):
    fill(curator, url=origin.url(), context="Testes")
    Connection.objects.update(ignore_patterns="um\ndois")
    fill(curator, at("monitor_connection_edit", Connection.objects.get()))
    assert not AuditEvent.objects.filter(action="SOURCE.UPDATED").exists()


def test_the_preview_shows_text_links_and_the_limit_and_saves_nothing(curator, origin):
    url = origin.serve("/", index("/a", "/b", "/c.pdf", "/fora/d"))
    values = {"url": url, "context": "Novo", "exclude_patterns": "/fora/", "_preview": "1"}
    screen = fill(curator, **values, max_pages="3")
    assert "Normas em vigor publicadas por este órgão." in screen.text
    assert screen.texts("li .dt-url") == [origin.url(path) for path in ("/a", "/b", "/c.pdf")]
    assert "são 4 endereços para um limite de 3" in screen.text
    assert "cobre a raiz e os seus links: 4 de 4" in fill(curator, **values, max_pages="4").text
    assert {request.path for request in origin.log} == {"/", "/robots.txt"}
    assert not Connection.objects.exists()
    assert not Context.objects.exists()


@pytest.mark.parametrize(("strategy", "depth"), [("SCRAPE_TEXT", 0), ("SCRAPE_TEXT", 1), ("DOWNLOAD_FILES", 0)])
def test_the_preview_lists_what_the_first_sync_then_checks(transactional_db, curator, origin, strategy, depth):
    paths = ("/lei", "/nota_Rev.1.txt", "/nota_Rev.2.txt", "/foto.png")
    for path in paths:
        origin.serve(path, law() if path == "/lei" else f"Nota técnica {path}.")
    values = {"url": origin.serve("/", index(*paths)), "context": "Testes", "strategy": strategy, "max_depth": depth}
    promised = fill(curator, **values, _preview="1").texts("li .dt-url")
    fill(curator, **values)
    work()
    checked = outcomes(Connection.objects.get().runs.get())
    assert {origin.url(path) for path in checked} == {values["url"], *promised}


def test_the_preview_says_why_a_page_cannot_be_read(curator, origin):
    origin.serve("/robots.txt", "User-agent: *\nDisallow: /vedado", content_type="text/plain")
    origin.serve("/lei", law())

    def said(path, **values):
        return fill(curator, url=origin.url(path), context="Testes", _preview="1", **values).text

    assert "HTTP 404" in said("/nada")
    assert "robots.txt" in said("/vedado")
    assert "não encontra nada" in said("/lei", include_selector="#ausente")
    assert "Profundidade máxima" in said("/lei", max_depth="9")
    assert not origin.requests("/vedado")


def test_a_preview_sends_a_stored_credential_to_its_own_host_alone(curator, origin):
    url = origin.serve("/lei", law())
    fill(curator, url=url, context="Testes", headers="X-Key: ch4ve")
    edit = at("monitor_connection_edit", Connection.objects.get())
    fill(curator, edit, _preview="1")
    fill(curator, edit, url=url.replace("127.0.0.1", "localhost"), _preview="1")
    assert [request.headers["X-Key"] for request in origin.requests("/lei")] == ["ch4ve", None]


def test_a_preset_takes_two_clicks_and_a_confirmed_context(curator, origin, monkeypatch):
    preset = Preset("lei", "Lei pronta", "Uma lei.", "Sugerido", {"name": "Lei pronta", "url": origin.url("/lei")})
    monkeypatch.setattr(registering, "PRESETS", (preset,))
    address = at("monitor_connection_preset", "lei")
    assert address in curator.open(ADD).links()
    values = curator.open(address).values("Adicionar fonte")
    assert not Connection.objects.exists()
    curator.submit(address, **values)
    assert Connection.objects.values_list("name", "context__name").get() == ("Lei pronta", "Sugerido")


def test_a_connectors_options_are_ordinary_fields(curator, origin):
    values = {"url": origin.url("/api"), "context": "Congresso", "strategy": "API_CURSOR"}
    assert fill(curator, **values).texts("[data-field=connector] .dt-error")
    assert fill(curator, **values, connector="camara", **{"camara-start_date": "ontem"}).texts(
        "[data-field=start_date] .dt-error"
    )
    fill(curator, **values, connector="camara", **{"camara-start_date": "2024-03-01"})
    assert Connection.objects.get().options["start_date"] == "2024-03-01"


@pytest.mark.parametrize("name", CONNECTORS)
def test_a_connectors_options_survive_an_edit(curator, origin, name):
    chosen = {"querido-diario": {"querido-diario-territory_ids": "3550308, 3304557"}}.get(name, {})
    screen = fill(curator, url=origin.url("/api"), context="API", strategy="API_CURSOR", connector=name, **chosen)
    assert not screen.texts("#content [role=alert]")
    before = Connection.objects.get()
    fill(curator, at("monitor_connection_edit", before), name="Outro nome")
    assert Connection.objects.values_list("name", "options").get() == ("Outro nome", before.options)
