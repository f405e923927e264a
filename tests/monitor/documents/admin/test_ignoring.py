"""“Ignorar isto” silences noise, and never a norm or a new entry."""

import pytest

from ingestion.models import Change, Version
from monitor.models import Connection
from tests.support.engine import add_source, sync
from tests.support.pages import law, page
from tests.support.screens import at

pytestmark = pytest.mark.usefixtures("transactional_db")

INTRO = "<p>Avisos aos usuários do transporte coletivo sobre horários e itinerários das linhas.</p>"


def after_the_law(text):
    return law().replace("</main>", f"<p>{text}</p></main>")


def among_notices(markup):
    return page(f"{INTRO}<p>{markup}</p><p>O atendimento presencial é feito no térreo do edifício-sede.</p>")


def entries(*titles):
    return page(INTRO + "".join(f'<p><a href="https://example.org/{title[-2:]}">{title}</a></p>' for title in titles))


def changed(origin, old, new):
    source = add_source(origin.serve("/", old), max_depth=0, monitoring={"change_policy": "APENAS_NOTIFICAR"})
    origin.serve("/", new)
    return source, sync(source).detections.get().change


NOISE = {
    "link's address": [among_notices(f'<a href="/ir?para={name}">Destaque do dia</a>') for name in ("a", "bc", "d-e")],
    "link's label": [
        among_notices(f'Leia também: <a href="/noticias/{title[:4]}">{title}</a>')
        for title in ("Semana de leitura", "Mutirão de limpeza", "Praça reabre com festa e feira de artesanato")
    ],
    "whole link": [
        among_notices(f'<a href="/noticias/{title[:4]}">{title}</a>')
        for title in ("Semana de leitura", "Mutirão limpa praias", "Coral canta no largo")
    ],
    "date": [
        among_notices(f"Macapá, {day} de 2026")
        for day in ("sexta-feira, 27 de março", "sábado, 28 de março", "quarta-feira, 1º de abril")
    ],
    "counter": [after_the_law(f"Leitores desta norma no portal: {n}") for n in ("98", "104", "1.204")],
    "counter in the article": [
        law().replace("publicação.", f"publicação. Consultas a este texto: {count}") for count in ("98", "104", "1.204")
    ],
}


@pytest.mark.parametrize("pages", NOISE.values(), ids=NOISE)
def test_noise_is_silenced_for_good_and_its_pending_change_goes_away(curator, origin, pages):
    source, change = changed(origin, *pages[:2])
    address = next(link for link in curator.open(at("ingestion_change_change", change)).links() if "/ignore/" in link)
    curator.submit(address, **curator.open(address).values("Criar a regra"), _save="")
    assert not Change.objects.filter(status="PENDING").exists()
    assert Version.objects.get().left_after is None
    origin.serve("/", pages[2])
    assert sync(source).status == "NO_CHANGES"
    origin.serve("/", pages[2].replace("30 dias", "15 dias").replace("térreo", "subsolo"))
    assert sync(source).documents_changed == 1


MATTERS = {
    "item": [page(f"<p>4.1 Objetivo</p><p>4.2 O agente envia {n} cópias ao operador.</p>") for n in (2, 3)],
    "fee": [after_the_law(f"ANEXO I</p><p>Segunda via do cartão {fee}</p><p>Fim") for fee in ("12,00", "15,00")],
    "last fee": [after_the_law(f"ANEXO I</p><p>Cópia gerada no balcão {fee}") for fee in ("12,00", "15,00")],
    "last row": [after_the_law(f"ANEXO I</p><p>Guichê no sábado: {n} atendentes") for n in (2, 3)],
    "announced limit": [after_the_law(f"Art. 99. O limite é este:</p><p>{n} acessos por dia.") for n in (10, 20)],
    "latest issue": [entries("Boletim 11"), entries("Boletim 12")],
    "entry": [entries("Boletim 11"), entries("Boletim 12", "Boletim 11")],
    "first entry": [entries("Carta de serviços"), entries("Boletim 12", "Carta de serviços")],
    "sliding entries": [
        entries("Obras no cais", "Feira", "Censo rural"),
        entries("Nova ponte", "Obras no cais", "Feira"),
    ],
}


@pytest.mark.parametrize("pages", MATTERS.values(), ids=MATTERS)
def test_what_matters_is_refused_however_the_rule_is_written(curator, origin, pages):
    _source, change = changed(origin, *pages)
    address = at("ingestion_change_ignore", change)
    added = next(position for position, passage in enumerate(change.provisions) if passage["new"])
    suggested = curator.open(address, passage=added).values("Testar a regra")["pattern"][0]
    for pattern in (suggested, suggested.strip("^$")):
        assert "nunca" in curator.submit(address, pattern=pattern, tried=pattern, _save="").texts(".dt-error")[0]
    assert (Connection.objects.get().ignore_patterns, Change.objects.filter(status="PENDING").count()) == ("", 1)


def test_a_rule_stored_by_an_earlier_release_no_longer_hides_an_amendment(origin):
    old, new = MATTERS["fee"]
    source = add_source(origin.serve("/", old), ignore_patterns=r"^Segunda via do cartão \d[\d.,]*$")
    origin.serve("/", new)
    assert sync(source).documents_changed == 1
