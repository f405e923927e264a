"""Single edits, in several layouts, to content that looks like noise and to noise that looks like content."""

import gc
import re

import pytest

from ingestion.diff import compare
from ingestion.reading import read
from ingestion.versions.identity import identify

MENU = '<a href="/">Início</a> <a href="/leis">Leis</a> <a href="/c">Fale conosco</a>'
LAYOUTS = (
    f"<header><h1>Portal</h1></header><nav>{MENU}</nav><main>%s</main><footer>Rua A, 1</footer>",
    f"<div><div>Portal</div><div>{MENU}</div></div><div>%s</div><div>© Prefeitura</div>",
    f"<header>Portal</header><nav>{MENU}</nav>%s<footer>Rua A, 1</footer>",
)
LAW = """<h2>Lei nº 1.234, de 2020</h2>{top}<p>Dispõe sobre o cadastro.</p><p>Art. 1º O cadastro será renovado.</p>
{middle}<p>Art. 2º Esta Lei entra em vigor na data de sua publicação.</p><p>Vila Nova, 5 de maio de 2020.</p>{end}"""
PROSE = """<h2>Renovação do cadastro</h2>{top}<p>O cadastro de fornecedores será renovado pela internet ou nos postos de
atendimento, com os documentos listados no edital.</p>{middle}<p>Quem não o renovar fica impedido de contratar com o
município por um semestre, sem prejuízo das outras sanções que a lei prevê.</p>{end}"""
DATE, TIME, TOKEN = "[[02|03]]/03/2026", "[[10:22:31|11:05:09]]", "[[9f8a7c11d4e5b6a7|0b1c2d3e4f5a6b7c]]"
NEWS = "<a href='/n/[[1|2]]'>[[Vacinação começa na segunda|Prefeitura abre escola no centro]]</a>"


def page(markup):
    return read(f"<html><body>{markup}</body></html>".encode(), "https://portal.example/leis/l1")


def verdicts(markup, place, bodies=(LAW, PROSE)):
    """Whether going from each [[old|new]] to its new side is a change, in every layout."""
    sides = [re.sub(r"\[\[(.*?)\|(.*?)\]\]", side, markup) for side in (r"\1", r"\2")]
    blank = {"top": "", "middle": "", "end": ""}
    pairs = [
        [page(layout % body.format(**blank | {place: side})) for side in sides] for layout in LAYOUTS for body in bodies
    ]
    return {compare(*pair).changed for pair in pairs} | {old.fingerprint != new.fingerprint for old, new in pairs}


@pytest.mark.parametrize(
    "name", ["banner", "cabecalho", "rodape", "sidebar", "social", "consent", "acessibilidade", "slider", "contador"]
)
def test_a_deadline_in_the_text_counts_whatever_its_wrapper_is_called(name):
    assert verdicts(f"<div class='{name}'><p>O prazo termina em {DATE}.</p></div>", "middle") == {True}


@pytest.mark.parametrize(
    "markup",
    [
        "<aside>A taxa é de R$ [[10|25]],00.</aside>",
        "<div class='banner'><a href='/edital[[1|2]].pdf'>Edital</a></div>",
        "<table><tr><td>A<td class='share'>[[10|25]]%<tr><td>B<td class='share'>2%</table>",
        "<table><tr><td class='cabecalho'>Faixa [[1|2]]<td class='cabecalho'>b<tr><td>1<td>2</table>",
        "<h3>Atos relacionados</h3><ul><li>Alterada por <a href='/l/[[1|2]]'>Lei nº [[1|2]]/2020</a></li></ul>",
        "<div><p>O site que utiliza cookies deve obter o aceite do titular em [[10|25]] dias.</p></div>",
        "<img src='data:image/gif;base64,R0lG' data-lazy-src='/a[[1|2]].png'>",
        "<img srcset='/a[[1|2]].png'>",
        "<svg><text>Tarifa [[10|25]]</text></svg>",
        "<video><source src='/v[[1|2]].mp4'></video>",
        "<a href='#' onclick=\"window.open('/a[[1|2]].pdf')\">Baixar</a>",
        "<button onclick=\"location.href='ver.php?id=[[1|2]]'\">Baixar</button>",
        "<a href='mailto:consulta[[1|2]]@portal.example'>Envie sua contribuição</a>",
        "<a href='/baixar?token=" + TOKEN + "'>Baixar</a>",
        "<p>Tarifa <input readonly value='[[10|25]],00'></p>",
    ],
)
def test_cells_targets_and_shown_values_count(markup):
    assert verdicts(markup, "middle") == {True}


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>Consulta realizada de 01/03/2026 a {DATE}</p>",
        f"<h3>Prazo final</h3><p>{DATE} 23:59:59</p>",
        f"<div>Abertura das propostas</div><div>{DATE} 09:00</div>",
        f"<p>Valor: R$ 10,00 (atualizado em {DATE})</p>",
        f"<p>Emitido em {DATE}</p>",
        "<p>Atualização: [[6|12]] meses</p>",
        "<p>Servidor: [[analista|gerente]] do setor</p>",
        "<div>Atendimento on-line: das 8h às [[17|18]]h</div>",
    ],
)
@pytest.mark.parametrize("place", ["top", "end"])
def test_dates_and_numbers_worded_like_stamps_count(markup, place):
    assert verdicts(markup, place) == {True}


@pytest.mark.parametrize(
    "markup",
    [
        "<p>[[12|13]] pessoas já leram esta lei</p>",
        "<p>Esta norma foi consultada [[12|13]] vezes</p>",
        "<p>Há [[3|7]] usuários conectados</p>",
        "<div><b>[[12|13]]</b><br>visualizações</div>",
        "<span><i class='fa fa-eye'></i> [[1.234|1.301]]</span>",
        "<span id='ctl00_lblContador'>[[12|13]]</span>",
        "<img src='/contador.php?n=[[12|13]]'>",
        f"<p>Emitido em {DATE} às {TIME}</p>",
        f"<p>Documento gerado em {DATE} às {TIME} pelo sistema SAPL</p>",
        f"<p>[[Bom dia|Boa tarde]]! Hoje é {DATE}</p>",
        f"<p>Atualizada em {DATE} por admin</p>",
        "<p>Atualizado há [[um minuto|uma hora]]</p>",
        f"<p>Servidor: web[[01|02]] | Seu IP: 192.0.2.[[1|2]] | ID da requisição: {TOKEN}</p>",
        "<div>Esta página foi útil? Sim ([[3|4]]) Não (1)</div>",
        f"<div class='outras-noticias'>{NEWS}</div>",
        f"<div><h3>Pode te interessar</h3><ul><li>{NEWS}</li></ul></div>",
        "[[|<div><p>Este portal armazena cookies no seu dispositivo.</p><button>Fechar</button></div>]]",
        "[[|<div>Respeitamos a sua privacidade. <button>Aceitar</button></div>]]",
        f"<a href='/a.pdf?token={TOKEN}'>Baixar</a>",
        f"<a href='/a?X-Amz-Date=2026[[1|2]]&X-Amz-Signature={TOKEN}'>Baixar</a>",
        "<a href='/a?ts=17000000[[11|22]]&id=3'>Ver</a>",
    ],
)
@pytest.mark.parametrize("place", ["top", "end"])
def test_noise_in_other_words_raises_no_alarm(markup, place):
    assert verdicts(markup, place) == {False}


def test_a_banner_under_the_title_of_a_law_is_content():
    assert verdicts(f"<div class='banner'>Pague o IPTU até {DATE}</div>", "top", [LAW]) == {True}


def test_a_signed_link_stays_fit_to_fetch_and_names_one_document():
    signed = "https://files.example/a.pdf?Expires=1700000000&Signature=abc"
    assert [link.url for link in page(f"<a href='{signed}'>Edital</a>").links] == [signed]
    assert identify(signed) == identify(signed.replace("abc", "xyz")) != identify(signed.replace("a.pdf", "b.pdf"))


@pytest.mark.parametrize(
    ("markup", "paths"),
    [
        (
            "<p>Art. 1º São:</p><ol type='I'><li>um:<ol type='a'><li><p>x;</p></li></ol></li><li>II - dois.</li></ol>",
            ["Art. 1º", "Art. 1º, I", "Art. 1º, I, a", "Art. 1º, II"],
        ),
        (
            "<p style='white-space: pre-wrap'>Art. 1º São:\nI - um.\nArt. 3º Fim.</p>",
            ["Art. 1º", "Art. 1º, I", "Art. 3º"],
        ),
        ("<p><i class='material-icons'>link</i>Art. 1º Fica criado.</p>", ["Art. 1º"]),
        ("<p><button>Copiar</button> Art. 1º Fica criado.</p>", ["Preâmbulo", "Art. 1º"]),
        (
            "<div><a href='#1'>Art. 1º</a><br><a href='#2'>Art. 2º</a><br><a href='#3'>Art. 3º</a></div>"
            "<p>LEI Nº 3</p><p>Art. 1º Fica criado.</p>",
            ["Preâmbulo", "Art. 1º"],
        ),
        (
            "<footer><a href='#1'>Art. 1º</a> Fica criado o fundo.</footer><p>Portal do Município</p>",
            ["Art. 1º", "Fecho"],
        ),
    ],
)
def test_provisions_are_found_as_a_browser_shows_them(markup, paths):
    assert [provision.path for provision in page(markup).provisions] == paths


def test_a_class_named_revoked_strikes_a_provision_but_not_a_badge():
    reading = page("<p class='revogado'>Revogada em parte</p><p class='texto-revogado'>Art. 1º Velho.</p>")
    assert [provision.in_force for provision in reading.provisions] == [True, False]


def test_structure_is_parsed_on_first_use_and_its_failure_loses_no_text(monkeypatch):
    reading = page("<p>Art. 1º Fica criado.</p>")
    monkeypatch.setattr("ingestion.reading.reader.parse_structure", lambda blocks: 1 / 0)
    assert reading.provisions == [("Texto", None, "Art. 1º Fica criado.", True)]


def test_reading_leaves_the_garbage_collector_on():
    compare(page(LAW), page(PROSE))
    assert gc.isenabled()
