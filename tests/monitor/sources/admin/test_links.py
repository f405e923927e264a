import pytest

from tests.support.engine import add_source, sync
from tests.support.pages import index, law, page
from tests.support.screens import at


@pytest.fixture
def site(transactional_db, origin):
    origin.serve("/a", law())
    origin.serve("/b", page("<p>Sistema em manutenção. &lt;b&gt;Volte&lt;/b&gt; mais tarde.</p>", "Aviso"))
    return add_source(origin.serve("/", index("/a", "/b", "/foto.jpg")))


def test_the_page_counts_the_links_and_says_why_an_address_is_or_is_not_watched(site, origin, viewer):
    counts = viewer.open(at("monitor_connection_change", site)).texts("#links dl div")
    assert counts[:3] == ["Com falha1", "À espera0", "Verificado2"]
    for path, words in (
        ("/a", "Foi lido"),
        ("/b", "<b>Volte</b>"),
        ("/foto.jpg", "É imagem"),
        ("/c", "nenhuma página"),
    ):
        assert words in viewer.open(at("monitor_connection_links", site), q=origin.url(path)).text
    [download] = {link for link in viewer.open(at("monitor_connection_links", site)).links() if "block-page" in link}
    assert b"Volte" in viewer.get(download).content


def test_a_curator_waives_a_link_with_a_reason_and_can_undo_it(site, origin, curator, viewer):
    address, link = at("monitor_connection_waive", site), site.targets.get(url=origin.url("/b")).pk
    assert viewer.post(address, {"link": link, "reason": "Não importa"}).status_code == 403
    refused = curator.submit(address, link=link, reason=" ")
    assert refused.values("Dispensar")["link"] == [str(link)]
    assert "Fora do ar há anos" in curator.submit(address, link=link, reason="Fora do ar há anos").text
    assert sync(site).status == "NO_CHANGES"
    curator.submit(address, withdraw=link)
    assert sync(site).status == "PARTIAL"
