"""Frames, refreshes and pagers are told from plain links, and queries are encoded as browsers do."""

import pytest

from ingestion.diff import compare
from ingestion.reading import read

SITE = "https://portal.example"
LIST = "<h1>Atos</h1><ul><li><a href=/r1>Resolução nº 1</a><li><a href=/r2>Resolução nº 2</a></ul>"
LAW = "<h1>Lei nº 5</h1><p>Art. 1º Fica criado o cadastro.</p>"
POST = "<h1>Nova sede</h1><p>" + "A agência mudou de endereço e atende no centro. " * 9 + "</p>"


def page(markup, head=""):
    return read(f"<html><head>{head}</head><body>{markup}</body></html>".encode(), f"{SITE}/atos")


def paths(links, role):
    return [link.url.removeprefix(SITE) for link in links if link.role == role]


@pytest.mark.parametrize(
    ("markup", "parts"),
    [
        ("<iframe src=/texto></iframe>", ["/texto"]),
        ("<iframe src=about:blank data-src=/texto style='border-width:0'></iframe>", ["/texto"]),
        ("<object data=/a.pdf><embed src=/a.pdf></object>", ["/a.pdf"]),
        ("<iframe src='/pdfjs/web/viewer.html?file=%2Fa%20b.pdf#zoom=9'></iframe>", ["/a%20b.pdf"]),
        (f"<iframe src='https://docs.google.com/gview?url={SITE}/a.pdf&embedded=true'></iframe>", ["/a.pdf"]),
        ("<iframe src='/viewer.php?id=3'></iframe>", ["/viewer.php?id=3"]),
        ("<iframe src=https://www.youtube.com/embed/a></iframe><video src=/v></video>", []),
        ("<iframe src='https://tv.example/events/7/player?width=640'></iframe>", []),
        ("<iframe src='https://tv.example/ao-vivo?id=7&autoPlay=true'></iframe>", []),
        ("<iframe src='https://www.google.com/maps/embed?pb=1'></iframe>", []),
        ("<iframe src=https://www.google.com/recaptcha/api2/anchor></iframe>", []),
        ("<iframe src=/t height=1></iframe><iframe src=/u hidden></iframe>", []),
        ("<iframe src=/t style='display: none'></iframe><iframe src=/u style='width:0px'></iframe>", []),
    ],
)
@pytest.mark.parametrize("layout", ["<main><h1>Lei</h1>{}</main>", "<main><h1>Lei</h1></main><div>{}</div>", "{}"])
def test_what_a_browser_shows_in_the_page_is_a_part(layout, markup, parts):
    assert paths(page(layout.format(markup)).links, "part") == parts


@pytest.mark.parametrize(
    ("head", "targets"),
    [
        ("<meta http-equiv=refresh content='0;url=/lei'>", ["/lei"]),
        ("<meta http-equiv=Refresh content=\"5; URL='/lei'\">", ["/lei"]),
        ("<meta http-equiv=refresh content='1800;url=/sair'>", []),
        ("<meta http-equiv=refresh content='0;url=/atos'><meta http-equiv=refresh content=5>", []),
        ("<noscript><meta http-equiv=refresh content='0;url=/sem-js'></noscript>", []),
    ],
)
def test_only_a_prompt_refresh_to_elsewhere_leads_on(head, targets):
    links = page("<p>Aguarde</p>", head).links
    assert paths(links, "refresh") == targets
    assert len(links) == len(targets)


@pytest.mark.parametrize(
    ("pager", "pages"),
    [
        ("<nav class=pagination><a href=?page=2 rel=next>Próxima</a></nav>", ["/atos?page=2"]),
        ("<p><a href=lista2.html>Próxima »</a></p>", ["/lista2.html"]),
        ("<a href=/atos/page/2/>2</a> <a href=/atos/page/3/>3</a>", ["/atos/page/2/", "/atos/page/3/"]),
        ("<div><a href=/l2>2</a> <a href=/l3>3</a> <a href=/l2>&gt;</a></div>", ["/l2", "/l3"]),
        ("<div><a href='?b_start:int=20'>Próximos 20 itens</a></div>", ["/atos?b_start:int=20"]),
        ("<ul class=pager><li><a href=?p=2><i class='fa fa-angle-right'></i></a></ul>", ["/atos?p=2"]),
        ("<p><a href=/l2>Página 2</a></p>", ["/l2"]),
        ("<p><a href=?pagina=2>Ver mais</a></p>", ["/atos?pagina=2"]),
        ("<table><tr><td><a href=?p=2>2</a></td></tr></table>", ["/atos?p=2"]),
    ],
)
@pytest.mark.parametrize("layout", ["<main>{}{}</main>", "<main>{}</main><footer>{}</footer>", "{}{}"])
def test_a_pager_anywhere_gives_the_other_pages_and_no_content(layout, pager, pages):
    reading = page(layout.format(LIST, pager))
    assert paths(reading.pages, "page") == pages
    assert reading.fingerprint == page(layout.format(LIST, "")).fingerprint


@pytest.mark.parametrize(
    ("pager", "pages"),
    [
        ("<a href=/l2>2</a>", ["/l2"]),
        ("<p>1 <a href=/l2>2</a></p>", ["/l2"]),
        ("<p>Páginas: <b>[1]</b> <a href=?de=21>[2]</a></p>", ["/atos?de=21"]),
        ("<div>Exibindo 1 a 20 de 35 <span>1</span> <a href=/l2>2</a></div>", ["/l2"]),
        ("<ul><li class=active>1</li><li><a href=/l2>2</a></li></ul>", ["/l2"]),
        ("<table><tr><td>1</td><td><a href=/l2>2</a></td><td><a href=/l3>3</a></td></tr></table>", ["/l2", "/l3"]),
        ("<div><a href=/l1>1</a> | <a href=/l2>2</a></div>", ["/l1", "/l2"]),
        ("<div><a href=/l1>1</a> 2</div>", ["/l1"]),
        ("<div><a href=/l6>6</a> 7 <a href=/l8>8</a></div>", ["/l6", "/l8"]),
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        "<main>{0}{1}</main>",
        "<main>{0}</main><footer>{1}</footer>",
        "<div>{1}</div>{0}{1}",
        "<table><tr><td>Menu</td><td>{0}{1}</td></tr></table>",
    ],
)
def test_a_pager_of_bare_numbers_gives_the_other_pages(layout, pager, pages):
    assert paths(page(layout.format(LIST, pager)).pages, "page") == pages


@pytest.mark.parametrize("row", ["<h3>Anexos</h3><p>{}</p>", "<p>2026: {}</p>"])
@pytest.mark.parametrize("first", [1, 2])
def test_one_more_in_a_row_of_numbers_that_may_be_no_pager_is_a_change(row, first):
    links = [f"<a href=/download?id=7{number}>{number}</a> " for number in range(first, 5)]
    old, new = (page(f"<main>{LIST}{row.format(''.join(some))}</main>") for some in (links[:-1], links))
    assert compare(old, new).changed


def test_one_more_page_in_a_bare_pager_that_shows_this_page_is_no_change():
    links = ["<a href=/l2>2</a> ", "<a href=/l3>3</a>"]
    assert not compare(*(page(f"<main>{LIST}<p>1 {''.join(some)}</p></main>") for some in (links[:1], links))).changed


def test_a_table_of_numbered_acts_has_only_its_pager():
    rows = "".join(f"<tr><td><a href=/ato/{n}>{n}</a></td><td>Dispõe sobre tarifas</td></tr>" for n in range(1, 31))
    reading = page(f"<table>{rows}</table><p><a href=/l2>2</a></p>")
    assert (paths(reading.pages, "page"), len(reading.links)) == (["/l2"], 30)


@pytest.mark.parametrize(
    "markup",
    [
        f"{LAW}<p>1 <a href=/lei6>2</a></p>",
        f"{LIST}<p>Veja a nota <a href=/notas>2</a></p>",
        f"{LIST}<p><a href=#2>2</a></p>",
        f"{LIST}<table><tr><td>Anexos</td><td><a href=/anexos>2</a></td></tr></table>",
        f"{LIST}<table><tr><td>1</td><td><a href=/dia/2>2</a></td><td>3</td><td>4</td></tr></table>",
        "".join(f"<div><a href=/r{n}>Resolução nº {n}</a><p><a href=/r{n}/anexos>{n}</a></p></div>" for n in (2, 3)),
        f"{LAW}<a href=/lei6 rel=next>Próxima</a>",
        f"<main>{POST}<nav class=nav-links><a href=/?p=7 rel=next>Próximo</a></nav></main>",
        f"{LIST}<a href=/lei6 rel=next>Próxima lei</a>",
        f"{LIST}<a href=/lei6>Ver mais</a>",
        "<h1>Anos</h1><a href=/2025>2025</a> <a href=/2026>2026</a>",
        "<h1>Edições</h1><a href=/e/1>1</a> <a href=/e/2>2</a> <a href=/e/3>3</a>",
    ],
)
def test_the_next_document_is_no_page_of_a_list(markup):
    assert not page(markup, "<link rel=next href=/lei6 title='Lei 6'>").pages


def test_a_head_and_a_feed_name_their_next_page():
    assert paths(page(LIST, "<link rel=next href='?page=2'>").pages, "page") == ["/atos?page=2"]
    feed = b"<feed xmlns='http://www.w3.org/2005/Atom'><link rel='next' href='/f2'/><link rel='self' href='/f'/></feed>"
    assert paths(read(feed, f"{SITE}/f").pages, "page") == ["/f2"]


@pytest.mark.parametrize(("charset", "query"), [("latin-1", "%E7%E3o%C3%A9"), ("utf-8", "%C3%A7%C3%A3o%C3%A9")])
def test_a_query_is_encoded_in_the_charset_of_its_page(charset, query):
    [link] = read("<p><a href='/ação?q=ção%C3%A9'>Ato</a>".encode(charset), SITE).links
    assert link.url == f"{SITE}/a%C3%A7%C3%A3o?q={query}"
