"""No rule drops visible text: an edit is a change of content, or a minor change."""

import random
import re

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.diff import compare
from ingestion.reading import Link, Reading, Rules, read
from ingestion.reading.decoding import decode
from ingestion.reading.html.tree import parse
from ingestion.reading.selecting import compile_selector

URL = "https://portal.example/atos/lista"
MENU = '<a href="/">Início</a> <a href="/leis">Leis</a> <a href="/c">Fale conosco</a>'
FIRST = "<p>A outorga é o ato pelo qual a agência permite a captação de água subterrânea, observadas as condições.</p>"
LAST = "<p>O interessado apresenta o requerimento no protocolo, com o laudo do responsável técnico e a planta.</p>"
BODIES = (
    f"<h1>Outorga de poços</h1>{{top}}{FIRST}{{middle}}{LAST}{{end}}",
    "<h1>Lei nº 12, de 2026</h1>{top}<p>Art. 1º Fica criado o fundo.</p>{middle}<p>Art. 2º Fim.</p><p>Ana</p>{end}",
)
LAYOUTS = (
    f"{{before}}<header>{MENU}{{header}}</header><main>%s</main>{{after}}<footer>© Rio {{footer}}</footer>",
    f"{{before}}<div id=topo>{MENU}{{header}}</div><div id=conteudo>%s</div>{{after}}<div>© Rio{{footer}}</div>",
    f"{{before}}<div><div>{MENU}</div>{{header}}</div><div>%s</div>{{after}}<div id=rodape>Rua{{footer}}</div>",
    f"<form>{{before}}<nav>{MENU}{{header}}</nav><input name=q><article>%s</article>{{after}}{{footer}}</form>",
)
PLACES = ("before", "header", "top", "middle", "end", "after", "footer")
TAGS = """a address article aside b blockquote button caption center code dd del details dialog div dl dt em fieldset
figcaption figure font footer form h1 h2 h5 header i label legend li main mark marquee menu nav noscript object ol
option p pre s search section select><option small span strike sub summary sup svg><text table><tr><td td textarea
time ul video x-box""".split()
NAMES = """banner publicidade carousel slider header record-header cabecalho footer rodape sidebar menu nav social share
breadcrumb skip cookie consent modal popup related relacionados contador clock pagination filtro datepicker calendario
newsletter material-icons fa-eye icon tachado revogado hidden sr-only conteudo main captcha""".split()
ATTRIBUTES = ["", "hidden", "role=dialog", "role=navigation", "role=search", "style='display:none'", "href=/x"]


def document(markup, place="middle", layout=LAYOUTS[0], body=BODIES[0]):
    return "<html><body>" + (layout % body).format(**dict.fromkeys(PLACES, "") | {place: markup}) + "</body></html>"


def difference(markup, *where, **chosen):
    """From each [[old|new]] to its new side."""
    sides = (document(re.sub(r"\[\[(.*?)\|(.*?)\]\]", side, markup), *where) for side in (r"\1", r"\2"))
    old, new = (read(side.encode(), URL, rules=Rules(**chosen)) for side in sides)
    found = compare(old, new)
    assert not found.changed or old.fingerprint != new.fingerprint
    assert not found.aside or old.aside_fingerprint != new.aside_fingerprint
    return found


def ranks(markup, place="middle", bodies=BODIES):
    found = (difference(markup, place, layout, body) for layout in LAYOUTS for body in bodies)
    return {"content" if each.changed else "aside" if each.aside else "none" for each in found}


@st.composite
def wrapped(draw):
    markup = "O pedido será [[aceito|negado]] pela diretoria."
    for tag in draw(st.lists(st.sampled_from(TAGS), min_size=1, max_size=3)):
        names = f"class='{draw(st.sampled_from(['', *NAMES]))}' id='{draw(st.sampled_from(['', *NAMES]))}'"
        if tag.startswith(("select", "svg", "video")) and "<" in markup:
            continue  # a browser shows no markup in these
        closing = "".join(f"</{name}>" for name in reversed(tag.split("><")))
        markup = f"<{tag} {names} {draw(st.sampled_from(ATTRIBUTES))}>{markup}{closing}"
    return markup


@settings(derandomize=True, max_examples=400, deadline=None)
@given(wrapped(), st.sampled_from(PLACES), st.sampled_from(LAYOUTS), st.sampled_from(BODIES))
def test_a_word_changed_in_any_element_name_and_place_is_recorded(markup, place, layout, body):
    found = difference(markup, place, layout, body)
    assert found.changed or any("negado" in change.new for change in found.aside)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(wrapped(), st.sampled_from(PLACES), st.sampled_from(LAYOUTS))
def test_a_region_selects_its_own_text_and_can_be_made_content(markup, place, layout):
    for change in difference(markup, place, layout).aside:
        if "negado" in change.new and change.region != "s,strike,del" and "~" not in change.new:
            assert difference(markup, place, layout, content_selector=change.region).changed
            excluded = difference(markup, place, layout, exclude_selector=change.region)
            assert not excluded.changed
            assert not excluded.aside


@pytest.mark.parametrize("name", [name for name in NAMES if name != "tachado"])
@pytest.mark.parametrize("naming", ["class", "id"])
def test_no_name_takes_a_sentence_out_of_the_content(naming, name):
    assert ranks(f"<div {naming}={name}><p>É [[vedado|permitido]] anunciar o serviço no rádio.</p></div>") == {
        "content"
    }


@pytest.mark.parametrize(
    "markup",
    [
        "<ul class='nav flex-column'><li><a href=/a>Poços Alfa</a>[[<li><a href=/b>Hidro Beta</a>|]]</ul>",
        "<nav><a href=/a>Poços Alfa</a> [[<a href=/b>Hidro Beta</a>|]]</nav>",
        "<div class=slider><div class=slide>Audiência em [[12|19]]/05</div></div>",
        "<div class=social>Tarifa social: [[12|15]]%</div>",
        "<div class=related><h3>Legislação relacionada</h3><a href=/l>Lei nº [[12|13]]</a></div>",
        "<p>Vagas: <span class=counter>[[30|20]]</span></p>",
        "<p>Atualizado em 01/02/2026: 4,[[25|75]]</p>",
        "<p>Atualizado em 01/02/2026 - [[15|16]]/07/2026</p>",
        "<p>Gerado em 01/02/2026 às 10:00: [[1.200|1.300]]</p>",
        "<p>Acessos: 12 - [[350|360]]</p>",
        "<dl><dt>Última alteração</dt><dd>[[15|20]]/03/2026</dd></dl>",
        "<table><tr><td>Órgão<td>Diretoria<tr><td>Atualizado em<td>[[15|20]]/03/2026</table>",
        "<p>Terça-feira, 12 de maio de 2026, às [[14|16]]h</p>",
        "<table><tr><td>Irrigação<td><i class='fa fa-[[check|times]]'></i><tr><td>Lazer<td>Não</table>",
        "<table><tr><td>Irrigação<td><span class='dot [[verde|vermelho]]'></span><tr><td>Lazer<td>Não</table>",
        "<table><tr><td>A<td><svg><use xlink:href='#[[ok|erro]]'></use></svg><tr><td>B<td>Não</table>",
        "<table><tr><td>Irrigação<td><input type=checkbox [[checked|]]><tr><td>Lazer<td>Não</table>",
        "<ul><li><i class='bi bi-[[check|x]]-circle'></i> Dispensa de laudo</ul>",
        "<p><input type=checkbox disabled [[checked|]]> Laudo entregue</p>",
        "<p><img src=mapa.png alt='Zona [[norte|sul]]'></p>",
        "<ol start=[[3|4]]><li>Pagar a taxa<li>Retirar o alvará</ol>",
        "<ol [[|start=2]]><li>Pagar a taxa<li>Retirar o alvará</ol>",
        "<ol><li>[[Pagar<li>Retirar|Retirar<li>Pagar]]</ol>",
        "<p>O limite é de 10[[<sup>3</sup>|3]] litros.</p>",
        "<p>O fator é (1+i)[[<sup>n</sup>|n]].</p>",
        "<form><select name=e>[[|<option value=9>Edição 43]]<option value=8>Edição 42</select></form>",
        "<select id=edicao>[[|<option>03/01/2027]]<option>02/01/2027</select>",
        "<style>div#x > p.a, a:hover {text-decoration: line-through}</style><div id=x><p class=[[b|a]]>Isento.</div>",
        "<p class='[[texto|texto-tachado]]'>Isento.</p>",
        "<span id=cloak7>Endereço protegido</span><script>document.getElementById('cloak7').innerHTML = '';\n"
        "var addy7 = '[[s&#105;c|sac]]' + '&#64;';\naddy7 = addy7 + 'portal' + '&#46;' + 'example';</script>",
        "<ul><li>Ana<li>Bia</ul><meta http-equiv=refresh content='0;url=/[[a|b]]'>",
        "<ul><li>Deferidos:<li>[[Ana|Bia]]<li>Indeferidos:<li>[[Bia|Ana]]</ul>",
        "<table><tr><td>Ana<td>[[Apta|Inapta]]<tr><td>Bia<td>[[Inapta|Apta]]</table>",
        "<ul><li>A <a href=[[1|2]].pdf>Baixar</a><li>B <a href=[[2|1]].pdf>Baixar</a></ul>",
        "<h2>Abertas</h2><ul><li>A<li>[[B|C]]</ul><h2>Encerradas</h2><ul><li>[[C|B]]<li>D</ul>",
        "<form><label>Ano <input name=a></label><table><tr><td>Fase<td>[[Extinto|Suspenso]]</table></form>",
    ],
)
@pytest.mark.parametrize("place", ["middle", "end"])
def test_meaning_inside_the_content_is_a_change(markup, place):
    is_a_menu_at_the_end = place == "end" and "Poços Alfa" in markup
    assert ranks(markup, place) <= ({"content", "aside"} if is_a_menu_at_the_end else {"content"})


DAYS = "".join("<tr>" + "".join(f"<td>{day}" for day in range(week, week + 7)) for week in range(1, 29, 7))


@pytest.mark.parametrize(
    "markup",
    [
        "<div role=dialog><h2>Reportar erro</h2><p>Use este canal para [[falhas|erros]] da página.</p></div>",
        "<div class='modal fade'><p>A sua sessão vai [[expirar|terminar]].</p><button>OK</button></div>",
        f"<div><table><tr><th>D<th>S<th>T<th>Q<th>Q<th>S<th>S{DAYS}<tr><td>[[29|30]]<td>31</table></div>",
        "<div class=facets><ul><li><a href=?t=1>Lei ([[12|13]])</a><li><a href=?t=2>Ato (4)</a></ul></div>",
        "<form><label><input type=checkbox> Leis ([[12|13]])</label><label><input type=checkbox> 4</label></form>",
        "<form><p>Período</p><input name=de value='[[01|02]]/03/2026'><button>Buscar</button></form>",
        "<select name=ano>[[|<option>2027]]<option>2026</select>",
        "<p><s>O prazo era de [[dez|vinte]] dias.</s></p>",
        "<ul><li>[[Ana<li>Bia|Bia<li>Ana]]<li>Caio</ul>",
        "<table><tr><th>Nome<th>Nota<tr><td>[[Ana<td>7<tr><td>Bia<td>9|Bia<td>9<tr><td>Ana<td>7]]</table>",
        "<p><a href=[[1|2]]>Ato [[1|2]]</a> de maio</p><p><a href=[[2|1]]>Ato [[2|1]]</a> de maio</p>",
        "<a href=[[1|2]]>Ato [[1|2]]</a><br><a href=[[2|1]]>Ato [[2|1]]</a><br>",
        "<div><div class=card><h3>[[A|B]]</h3><a href=[[1|2]].pdf>Baixar</a></div>"
        "<div class=card><h3>[[B|A]]</h3><a href=[[2|1]].pdf>Baixar</a></div></div>",
        "<div><h3><a href=[[1|2]]>[[A|B]]</a></h3><p>[[x|y]]<h3><a href=[[2|1]]>[[B|A]]</a></h3><p>[[y|x]]</div>",
        "<div>Página 1 de [[2|3]]: <a href=?pagina=2>2</a> [[|<a href=?pagina=3>3</a>]]</div>",
        "<p><b>1</b> | <a href=?pg=2>2</a> | [[|<a href=?pg=3>3</a> | ]]<a href=?pg=2>Próxima</a></p>",
    ],
)
def test_widgets_struck_wording_and_order_are_minor(markup):
    assert ranks(markup, "end") == {"aside"}


@pytest.mark.parametrize(
    "header",
    [
        "<div class=record-header><span>Processo 0042/2026</span> <span>[[Extinto|Suspenso]]</span></div>",
        "<div class=page-header><h2>Pedido de outorga</h2><span>[[Extinto|Suspenso]]</span></div>",
        "<header><p>0001234-56.2026.8.26.0100</p><p>[[Extinto|Suspenso]]</p><a href=/autos>Ver autos</a></header>",
    ],
)
def test_a_records_own_header_is_content(header):
    assert difference(header, "before", f"<nav>{MENU}</nav>{{before}}<div>%s</div>").changed


LINKS = "".join(f"<li><a href=/s{n}>Secretaria {n}</a>" for n in "abcdefgh")
TEXT = FIRST + LAST * 2


@pytest.mark.parametrize(
    "markup",
    [
        f"<main><div><ul>{LINKS}<li><a href=/z>[[Saúde|Obras]]</a></ul></div><div><h1>Poços</h1>{TEXT}</div></main>",
        f"<div class=col-9><h1>Poços</h1>{TEXT}</div><div class=col-3><h4>[[Veja|Acesse]]</h4><ul>{LINKS}</ul></div>",
        f"<div><h1>Poços</h1>{TEXT}</div><div><p>Av. Brasil, [[100|200]] - CEP 12345-000</p></div>",
        f"<main>{TEXT}<nav class=nav-links><a rel=prev href=a>Ato 1</a>[[|<a rel=next href=b>Ato 3</a>]]</nav></main>",
        f"<div>{TEXT}</div><div id=modalLogin><p>Informe a [[senha|chave]].</p><button>OK</button></div>",
    ],
)
def test_unnamed_furniture_is_aside(markup):
    found = difference(markup, "end", f"<header>{MENU}</header>%s", "{end}")
    assert (found.changed, bool(found.aside)) == (False, True)


@pytest.mark.parametrize(
    "markup",
    [
        f"<section class=banner><h1>Consulta pública</h1><p>[[Aberta|Encerrada]]</p></section><div>{TEXT}</div>",
        f"<div><h1>Consulta pública</h1><p>[[Aberta|Encerrada]]</p></div><main>{TEXT}</main>",
        f"<div class=cabecalho-processo>[[Em tramitação|Arquivado]]</div><div>{TEXT}</div>",
        f"<div><div class=header>Pedido</div><div>{TEXT}</div><div class=footer>[[Deferido|Negado]]</div></div>",
        f"<div><p>As sessões ocorrem [[na sede|fora]], conforme a pauta.</p></div><div><h2>Atas</h2>{TEXT}</div>",
    ],
)
def test_what_heads_or_closes_the_text_is_content(markup):
    assert difference(markup, "end", f"<header>{MENU}</header>%s<footer>Rua A</footer>", "{end}").changed


def test_a_link_set_aside_is_compared_and_listed():
    [change] = difference("<a href='/carta[[1|2]]'>Carta</a>", "footer").aside
    assert change == ("Carta <https://portal.example/carta1>", "Carta <https://portal.example/carta2>", "body > footer")
    assert Link("Leis", "https://portal.example/leis") in read(document("").encode(), URL).aside_links


def test_stamps_and_a_new_key_for_the_same_address_are_not_even_minor():
    assert ranks("<p>Página gerada em 01/03/2026 às 10:[[11|22]]:05</p><p>Acessos: [[1|2]]</p>", "footer") == {"none"}
    assert ranks("<a href=/cdn-cgi/l/email-protection data-cfemail=[[01604163|02634260]]>[email]</a>") == {"none"}


def test_a_new_entry_or_newly_struck_wording_is_no_minor_change():
    for markup in ("<ul>[[|<li>Zé]]<li>Ana<li>Bia</ul>", "<p>[[Isento.|<s>Isento.</s>]]</p>"):
        found = difference(markup)
        assert (found.changed, found.aside) == (True, ())


def test_a_region_is_named_without_generated_parts():
    box = "<div id='box-[[8f3a91|c07d22]]' class='css-[[1q2w|9z8x]] lateral'>Prazo até [[1|2]]/06</div>"
    assert [change.region for change in difference(box, "after").aside] == ["body > div.lateral"]


def test_a_reading_stored_before_there_were_asides_opens():
    stored = {"title": "Lei", "provisions": [], "links": [["Anexo", "https://portal.example/a", False]], "traits": []}
    reading = Reading.from_bytes(orjson.dumps(stored))
    assert (reading.links, reading.aside, reading.pages) == ([Link("Anexo", "https://portal.example/a")], [], [])


def test_provisions_stored_by_row_open():
    rows = [["Art. 1º", "1", "Art. 1º Um.\nDois.", True], ["Fecho", None, "Brasília", False]]
    reading = Reading.from_bytes(orjson.dumps({"provisions": rows, "traits": []}))
    assert [list(provision) for provision in reading.provisions] == rows
    assert Reading.from_bytes(reading.to_bytes()) == reading
    assert Reading.from_bytes(Reading().to_bytes()).provisions == []


def test_a_stray_byte_garbles_nothing():
    page = "<p>Resolução sobre ações já públicas</p><p>Órgão: ".encode()
    assert read(page + "Agência".encode("latin-1")).text == "Resolução sobre ações já públicas\nÓrgão: Agência"
    assert read("<p>“IRMÃ” é só questão de ação".encode("cp1252")).text == "“IRMÃ” é só questão de ação"


def test_an_edit_to_any_text_of_a_real_page_is_recorded(shared):
    from lxml import etree

    draw = random.Random(1)
    visible = etree.XPath(
        "//body//text()[normalize-space()][not(ancestor::script or ancestor::style or ancestor::svg)]"
    )
    for file in sorted((shared / "corpus").glob("[go]*/*.html")):
        root = parse(decode(file.read_bytes())[0])
        before = read(etree.tostring(root, method="html"), URL)
        assert all(compile_selector(region)(root) for region in {b.region for b in before.aside} - {"s,strike,del"})
        for text in draw.sample(visible(root), 4):
            element, side = text.getparent(), "tail" if text.is_tail else "text"
            setattr(element, side, f"{text} revisto")
            found = compare(before, read(etree.tostring(root, method="html"), URL))
            setattr(element, side, str(text))
            assert found.changed or found.aside, (file.name, text)
