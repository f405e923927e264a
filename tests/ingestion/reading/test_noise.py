"""Chrome and stamps are ignored with no configuration, and content never is."""

import pytest

from ingestion.diff import compare
from ingestion.reading import read

URL = "https://portal.example/leis/l1.htm"
LAW = """<h2>Lei nº 1.234, de 5 de maio de 2020</h2><p>Dispõe sobre os prazos do cadastro.</p>
<p>Art. 1º O cadastro será renovado até 31/03/2026.</p><p>Parágrafo único. A multa é de R$ 500,00.</p>
<p>Art. 2º Esta Lei entra em vigor na data de sua publicação.</p><p>Vila Nova, 5 de maio de 2020.</p>"""
NOTICE = """<h2>Renovação do cadastro</h2><p>O cadastro de fornecedores será renovado até 31/03/2026, pela internet ou
nos postos de atendimento, mediante a apresentação dos documentos listados no edital.</p>
<p>Quem perder o prazo paga multa de R$ 500,00 e fica impedido de contratar com o município por seis meses.</p>"""
INDEX = """<h2>Resoluções</h2><ul><li><a href="r1.htm">Resolução nº 1, de 31/03/2026</a></li>
<li><a href="r2.htm">Resolução nº 2, de 2025</a></li><li><a href="r3.htm">Resolução nº 3, de 2024</a></li></ul>"""
MENU = '<a href="/">Início</a> <a href="/leis">Leis</a> <a href="/{word}">{word}</a> <a href="/c">Fale conosco</a>'
PROMO = '<a href="/n/{n}">Prefeitura inaugura a {n}ª escola de tempo integral no bairro {word}</a>'

LAYOUTS = {
    "semantic": """<header><h1>Portal</h1>{slogan}</header><nav>{menu}</nav><main>{body}</main>
        <aside>{promo}</aside><footer>{slogan} {n}</footer>""",
    "no main": "<header>{slogan}</header><nav>{menu}</nav>{body}<aside>{promo}</aside><footer>{slogan} {n}</footer>",
    "named divs": """<div id="topo">{slogan}</div><div class="menuPrincipal">{menu}</div><div>{body}</div>
        <div class="barra-lateral">{promo}</div><div id="rodape">{slogan} {n}</div>""",
    "plain divs": """<div><div>{slogan}</div><div>{menu}</div></div><div>{body}</div>
        <div><p>© Prefeitura</p><p>{slogan}</p><p>Você é o visitante nº {n}</p></div>""",
    "plain banner": "<div class='a'>{menu}</div><div class='b'>{slogan}</div><div class='c'>{body}</div>",
    "plain clock": "<div>{n}/03/2026 09:{n}</div><div>{menu}</div><div>{body}</div>",
    "tables": """<table><tr><td colspan=2>{slogan}</td></tr><tr><td>{menu}</td><td>{body}</td></tr>
        <tr><td colspan=2>Página gerada em {n}/03/2026 às 10:{n}:00</td></tr></table>""",
    "page-wide form": """<form id="aspnetForm"><input type="hidden" name="__VIEWSTATE" value="{n}">
        <div id="suiteBar">{slogan}</div><div id="s4-workspace"><div id="sideNavBox">{menu}</div>
        <div id="DeltaPlaceHolderMain">{body}</div><div>{promo}</div></div></form>""",
    "blog": """<div id="page" class="site has-sidebar"><header id="masthead">{menu}</header><div id="content">
        <article class="post category-social tag-cookies"><div class="entry-content">{body}
        <div class="sharedaddy"><a href="https://s.example/?u={n}">Enviar</a></div>
        <div id="jp-relatedposts">{promo}</div></div></article>
        <div class="widget-area">{promo}</div></div></div>""",
    "byline": """<main><div class="documentByLine"><span>Publicado em</span> <span>01/02/2020 10h00</span>
        <span class="documentModified"><span>Atualizado em</span>
        <span>{n}/03/2026 08h{n}</span></span></div>{body}</main>""",
    "cookies": """{body}<div><p>Usamos cookies para melhorar a sua experiência ({word}).</p>
        <button>Aceitar</button></div><div class="cookie-bar">{slogan}</div>""",
    "inner widgets": """<main><ol class="breadcrumb"><li>{word}</li></ol>{body}
        <span id="relogio">10:{n}</span><p class="contador">{n}</p></main>""",
    "hidden token": '<div style="display:none">9f8a7c{n}d4e5b6a7c8{n}</div>{body}<!-- {n} --><script>t={n}</script>',
    "any wording": """<div>{menu}</div><div>{body}</div><div>Já somos {n} cidadãos conectados</div>
        <div>O nó web{n} respondeu às 10:22:{n}</div>""",
    "unclosed header": "<header><nav>{menu}</nav><div>{body}</div><footer>{n}</footer>",
}
BOXES = [
    "<div><h3>Leia também</h3><ul><li>{promo}</li></ul></div>",
    "<h3>Notícias relacionadas</h3><ul><li>{promo}</li></ul>",
    "<section><p><b>Mais lidas</b></p><p>{promo}</p><p>{promo}</p></section>",
]


def page(layout, body, n=11):
    word = {11: "Centro", 12: "Saúde"}[n]
    parts = {"n": n, "word": word, "slogan": f"Participe da semana do bairro {word}"}
    markup = layout.format(body=body, menu=MENU.format(**parts), promo=PROMO.format(**parts), **parts)
    return read(f"<html><body>{markup}</body></html>".encode(), URL)


def text(markup):
    return read(f"<html><body>{markup}</body></html>".encode(), URL).text


@pytest.mark.parametrize("body", [LAW, NOTICE, INDEX], ids=["law", "notice", "index"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_chrome_changes_nothing_and_content_is_whole(name, body):
    before, after, bare = page(LAYOUTS[name], body), page(LAYOUTS[name], body, 12), page("{body}", body)
    assert (before.text, before.links) == (after.text, after.links)
    assert before.fingerprint == after.fingerprint
    assert bare.text in before.text
    assert before.links == bare.links
    assert page(LAYOUTS[name], body.replace("31/03", "30/04")).fingerprint != before.fingerprint


@pytest.mark.parametrize("body", [LAW, NOTICE], ids=["law", "notice"])
@pytest.mark.parametrize("box", BOXES)
def test_related_boxes_are_known_by_their_heading(box, body):
    assert page("<main>{body}" + box + "</main>", body).fingerprint == page("{body}", body).fingerprint


@pytest.mark.parametrize("body", [LAW, NOTICE, INDEX], ids=["law", "notice", "index"])
@pytest.mark.parametrize(
    "wrapper",
    ["header", "aside", "footer", "nav", "form", "div class='sidebar'", "div id='menu-lateral'", "div class='banner'"],
)
@pytest.mark.parametrize("around", ["{}", "<div>Portal</div><nav>{{menu}}</nav>{}<footer>Rua {{n}}</footer>"])
def test_content_in_a_wrapper_named_like_chrome_is_kept(around, wrapper, body):
    reading = page(around.format(f"<{wrapper}>{{body}}</{wrapper.split()[0]}>"), body)
    assert page("{body}", body).text in reading.text
    assert "Fale conosco" not in reading.text


@pytest.mark.parametrize(
    "stamp",
    [
        "Atualizado em 10/03/2026",
        "Atualizado em: 10/03/2026 - 14:30",
        "(Atualizada em 10 de março de 2026, às 14h30min)",
        "Última atualização em Quarta, 10 de Março de 2026, 10h15 | Acessos: 1234",
        "Última modificação: 2026-03-10T14:30:00Z",
        "Data da última atualização: 10.03.2026",
        "Esta página foi modificada pela última vez em 10 de março de 2026.",
        "Atualizado há 5 minutos",
        "Atualizado em 10/03/2026 por Assessoria de Imprensa",
        "<dl><dt>Atualizado em</dt><dd>10/03/2026</dd></dl>",
        "Last updated: March 10, 2026",
        "<table><tr><td>Atualizado em</td><td>10/03/2026</td></tr></table>",
        "<table><tr><td>Página gerada em 10/03/2026 10:00</td><td>Acessos: 12</td></tr></table>",
        "Página gerada em 0,034 segundos",
        "Gerado em 10/03/2026 às 09:07:15 pelo servidor web03",
        "Hoje é terça-feira, 10 de março de 2026",
        "Horário de Brasília: 14:30",
        "Agora são 14h30",
        "10/03/2026 14:30:59",
        "Você é o visitante nº 1.204.331",
        "Você é nosso 1.204º visitante!",
        "1.234 visualizações",
        "1,2 mil visualizações · 3 comentários",
        "Esta página já foi acessada 532 vezes.",
        "Lido 532 vezes",
        "Total de acessos: 88 desde 01/01/2020",
        "Usuários online: 17",
        "17 pessoas estão lendo esta página agora",
        "Visitas hoje: 12 - Total de visitas: 9.000",
        "Number of views (4099)/Comments (0)",
        "Publicado há 3 horas",
    ],
)
@pytest.mark.parametrize("body", [LAW, NOTICE], ids=["law", "notice"])
def test_stamps_clocks_and_counters_are_ignored(stamp, body):
    assert text(f"<main>{body}<div>{stamp}</div></main>") == text(body)
    assert text(f"<main><div>{stamp}</div>{body}</main>") == text(body)


@pytest.mark.parametrize(
    "line",
    [
        "Publicado em 10/03/2026",
        "10/03/2026",
        "Terça-feira, 10 de março de 2026, às 14h",
        "Última alteração: 10/03/2026",
        "Brasília, 10 de março de 2026.",
        "Data da última extração: 16/07/2021",
        "Valor atualizado em 10/03/2026",
        "Atualizado em 10/03/2026 pela Portaria nº 5",
        "Texto atualizado até 10/03/2026",
        "Atualização: 4,5%",
        "Atualização de 2025",
        "A tabela foi revista. Atualizada em 10/03/2026, ela vale por um ano.",
        "Sessão pública: 10/03/2026 14:00:00",
        "Horário: 8h às 17h",
        "Limite de 500 acessos por dia",
        "O parque recebe até 300 visitantes.",
        "Até 300 visitantes",
        "Consultas: 12",
        "I - atualizado em 10/03/2026;",
        "Art. 3º Atualizado em 10/03/2026",
        "1.500",
    ],
)
@pytest.mark.parametrize("body", [LAW, NOTICE], ids=["law", "notice"])
def test_other_dates_and_numbers_count(line, body):
    assert line in text(f"<nav>{MENU}</nav><div>{body}<p>{line}</p></div>")


@pytest.mark.parametrize(
    ("markup", "kept"),
    [
        ("<p>Art. 3º O índice será:</p><p>Atualizado em 10/03/2026</p>", "10/03/2026"),
        ("<p>Art. 3º O prazo é de <span class='counter'>30</span> dias.</p>", "30 dias"),
        (
            "<table><tr><td>Acessos</td><td>120</td></tr><tr><td>Visitas</td><td>Visitas: 9</td></tr></table>",
            "Visitas: 9",
        ),
        ("<ul>" + "".join(f"<li>Base {n}<br>Atualizado em 0{n}/03/2026</li>" for n in (1, 2, 3)) + "</ul>", "02/03"),
        ("<footer><p>Art. 9º Revoga-se a Lei nº 7.</p></footer>", "Art. 9º"),
        ("<div class='cookie-notice'><p>§ 1º Os cookies exigem consentimento.</p></div>", "§ 1º"),
        ("<div class='banner'>Norma revogada pela Lei nº 9, de 2026</div>", "revogada"),
        ("<footer><a href='a1.pdf'>Anexo I</a></footer>", "Anexo I"),
        ("<aside><a href='t.pdf'>Tabela de valores</a></aside>", "Tabela"),
        ("<div class='notas-rodape'>1 Valor de 2019.</div>", "Valor de 2019"),
        ("<div id='assistencia-social'>Atendimento às 9h.</div>", "às 9h"),
        ("<div class='card'><div class='card-header'>Prazo: 10 dias</div></div>", "Prazo: 10"),
        ("<div class='views-row'><span class='views-field'>12/05/2026</span></div>", "12/05"),
        ("<div style='display:none'>Resposta: o prazo é de 15 dias.</div>", "15 dias"),
    ],
)
def test_content_that_resembles_noise_is_kept(markup, kept):
    assert kept in text(f"<nav>{MENU}</nav>{LAW}{markup}")
    assert kept in text(f"<nav>{MENU}</nav><main>{NOTICE}{markup}</main>")


def test_an_act_keeps_its_title_and_annex_outside_the_articles():
    markup = """<header><p>RESOLUÇÃO Nº 7, DE 2026</p><p>Fixa as tarifas.</p></header>
        <div id="conteudo"><p>Art. 1º Ficam fixadas as tarifas do anexo, que valem em todo o território.</p></div>
        <div><p>ANEXO</p><p>Tarifa: 4,50</p></div>"""
    assert all(part in text(markup) for part in ("Fixa as tarifas", "4,50"))


def test_the_publication_date_survives_the_stamp_beside_it():
    assert text(f"<p>Publicado em 01/02/2020 | Atualizado em 10/03/2026</p>{NOTICE}").startswith(
        "Publicado em 01/02/2020\n"
    )


def test_an_alert_shows_the_article_and_not_the_counter():
    before = page(LAYOUTS["plain divs"], LAW)
    after = page(LAYOUTS["plain divs"], LAW.replace("31/03", "30/04"), 12)
    assert [change.path for change in compare(before, after).provisions] == ["Art. 1º"]


@pytest.mark.parametrize(
    "listing",
    [
        "<ul><li><a href='a'>Leis</a></li><li><a href='b'>Decretos</a></li><li><a href='c'>Portarias</a></li></ul>",
        "<table><tr><td><a href='a'>2024</a><td><a href='b'>2025</a><td><a href='c'>2026</a></table>",
        "<a href='a'>Lei 10</a><nav class='pagination'><a href='b'>2</a><a href='c'>Próxima</a></nav>",
        "<a href='a'>Lei 10</a><nav><a href='b'>2</a><a href='c'>Próxima »</a></nav>",
        "<nav><a href='a'>Lei nº 10</a><a href='b'>Lei nº 11</a><a href='c'>Lei nº 12</a></nav>",
        "<ul class='menu'><li><a href='a'>Leis</a><li><a href='b'>Decretos</a><li><a href='c'>Atos</a></ul>",
        "<h2>Últimas notícias</h2><ul>"
        + "".join(f"<li><a href='{n}'>Edital {n} 2026</a></li>" for n in "abc")
        + "</ul>",
    ],
)
@pytest.mark.parametrize("layout", ["{body}", "<div>{menu}</div><div><h1>Atos</h1>{body}</div>", LAYOUTS["semantic"]])
def test_an_index_keeps_its_links_and_loses_the_menu(layout, listing):
    reading = page(layout, listing)
    assert [link.url for link in reading.links + reading.pages] == [f"https://portal.example/leis/{n}" for n in "abc"]


@pytest.mark.parametrize(
    "front",
    [
        "<div><h1>Lei Orgânica</h1></div><div>Texto consolidado pela secretaria</div>",
        "<div>Dispõe sobre o cadastro de fornecedores.</div>",
        "<div>Data de publicação: 06/05/2020</div>",
    ],
)
def test_what_introduces_a_document_is_not_a_banner(front):
    core = "<div><h2>Capítulo I</h2><p>Art. 1º Fica criado o cadastro.</p></div>"
    assert text(front) in text(f"<nav>{MENU}</nav>{front}{core}")


def test_a_law_with_no_wrapper_of_its_own_loses_the_chrome_beside_it():
    flat = "<div>{menu}</div><div>{slogan}</div>{body}<div>© 20{n} Prefeitura</div>"
    assert page(flat, LAW).text == page("{body}", LAW).text


@pytest.mark.parametrize("note", ["Inscrições online até 10/03/2026", "Situação: encerrada", "Tarifa: 4,50", "Fulano"])
@pytest.mark.parametrize("body", [LAW, NOTICE, INDEX], ids=["law", "notice", "index"])
def test_a_short_block_after_the_content_is_kept(body, note):
    assert note in text(f"<div>{MENU}</div><div>{body}</div><div>{note}</div>")


def test_a_tiny_page_does_not_adopt_the_menu():
    reading = read(b"<nav><a href='/a'>Leis</a><a href='/b'>Atos</a></nav><p>Fechado.</p><footer>Rua 1</footer>", URL)
    assert (reading.text, reading.links) == ("Fechado.", [])


def test_an_unnamed_site_map_beside_a_law_is_dropped():
    groups = "".join(
        f"<p>Serviços do setor {c}</p><a href='{c}'>Atendimento ao público {c}</a>" for c in "abcdefghijklmnopqrst"
    )
    assert text(f"<div>{LAW}</div><div>{groups}{MENU}</div>") == text(LAW)
