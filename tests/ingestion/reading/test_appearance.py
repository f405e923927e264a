"""What a page or feed shows through markup alone is recorded, as content or as a minor change."""

import pytest

from ingestion.diff import compare
from ingestion.reading import Rules, read

INTRODUCTION = "<p>A agência publica nesta página as informações sobre a consulta e os documentos que a instruem.</p>"
TABLE = "<table><tr><th>Usina</th><th>Estado</th></tr><tr><td>Alfa</td>{}</tr><tr><td>Beta</td><td>x</td></tr></table>"
LAW = "".join(f"<p class='{{{at}}}'>Art. {at + 1}º O prazo da etapa {at} é de dez dias.</p>" for at in range(4))
FEED = (
    "<rss version='2.0'><channel><title>Editais</title><item><title>Edital 1</title><link>http://e.org/1</link>{}"
    "</item></channel></rss>"
)


def page(main, after=""):
    head = "<meta charset=utf-8><title>Consulta</title><link rel=stylesheet href=/site.css>"
    return f"<html><head>{head}</head><body><main><h1>Consulta</h1>{INTRODUCTION}{main}</main>{after}</body></html>"


def difference(old, new, **options):
    return compare(*(read(side.encode(), "https://example.org/p", **options) for side in (old, new)))


@pytest.mark.parametrize(
    ("cell", "old", "new"),
    [
        ("<td><em class='fa fa-{}'></em></td>", "check", "ban"),
        ("<td><div class='icon icon-{}'></div></td>", "ok", "erro"),
        ("<td class='icon-{}'></td>", "check", "close"),
        ("<td><span class='glyphicon glyphicon-{}'>&nbsp;</span></td>", "ok", "remove"),
        ("<td><i class='fa fa-circle' style='color:{}'></i></td>", "green", "red"),
        ("<td><span class='{}'></span></td>", "sim", "nao"),
        ("<td><span title='{}'></span></td>", "Deferido", "Indeferido"),
        ("<td><svg class='w-4'><path d='{}'/></svg></td>", "M1 2L3 4", "M9 9L1 1"),
        ("<td><span role=checkbox aria-checked={}></span></td>", "true", "false"),
        ("<td><progress value={} max=100></progress></td>", "10", "90"),
        ("<td><ion-icon name={}></ion-icon></td>", "checkmark", "close"),
        ("<td><i data-feather={}></i></td>", "check", "x"),
        ("<td><select disabled><option>Ativa<option {}>Extinta</select></td>", "", "selected"),
    ],
)
def test_a_cell_without_words_changes_its_row(cell, old, new):
    [change] = difference(*(page(TABLE.format(cell.format(side))) for side in (old, new))).provisions
    assert change.new.startswith("Alfa |")


@pytest.mark.parametrize(
    ("markup", "old", "new"),
    [
        ("<p>Limite de 10{} m</p>", "<span style='vertical-align: super'>3</span>", "3"),
        ("<p><math>{}</math></p>", "<msup><mn>10</mn><mn>3</mn></msup>", "<mn>103</mn>"),
        ("<img src=a.png alt='Logo após o dia {}'>", "10", "20"),
        ("<iframe srcdoc='<p>O prazo é de {} dias.</p>'></iframe>", "10", "20"),
        ("<div><template shadowrootmode=open><p>O prazo é de {} dias.</p></template></div>", "10", "20"),
        ("<p>Escreva a <span data-cfemail='00{}4062'>[email protected]</span></p>", "61", "63"),
    ],
)
def test_markup_that_shows_other_words_is_a_change(markup, old, new):
    assert difference(page(markup.format(old)), page(markup.format(new))).changed


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (page(LAW.format(*"aaaa")), page(LAW.format(*"abaa")), "Art. 2º"),
        (page(TABLE.format("<td bgcolor=green></td>")), page(TABLE.format("<td bgcolor=red></td>")), "coluna 2: red"),
        (page("<p hidden>O prazo foi prorrogado.</p>"), page("<p>O prazo foi prorrogado.</p>"), "prorrogado"),
        (page("<input type=button value=Aberta>"), page("<input type=button value=Encerrada>"), "Encerrada"),
        (page(""), page("<style>h1::after{content:' suspensa'}</style>"), "suspensa"),
        (FEED.format("<category>Aberto</category>"), FEED.format("<category>Suspenso</category>"), "Suspenso"),
        (page(""), page("").replace("</title>", " (suspensa)</title>"), "Consulta (suspensa)"),
        (*(page(f"<p>Veja o <abbr title='Até {day}/06'>prazo</abbr>.</p>") for day in (10, 20)), "“prazo”: Até 20/06"),
    ],
    ids=["class", "colour", "hidden", "button", "generated", "feed", "title", "tooltip"],
)
def test_another_look_under_the_same_words_is_a_minor_change(old, new, told):
    found = difference(old, new)
    [edit] = found.aside
    assert not found.changed
    assert told in edit.old + edit.new


def test_looks_are_no_news_beside_a_change_of_content():
    old = page(LAW.format(*"abaa"))
    found = difference(old, old.replace("etapa 1", "fase 1"))
    assert (found.changed, found.aside) == (True, ())


def test_generated_classes_and_a_feeds_dates_are_not_recorded():
    assert not difference(*(page(LAW.format("a", f"css-{build}", "a", "a")) for build in ("1x2y", "9z8w"))).aside
    assert not difference(*(FEED.format(f"<pubDate>{day} Jan 2026</pubDate>") for day in (1, 2))).aside


@pytest.mark.parametrize(
    ("markup", "rules"),
    [
        (page("<p><a href=/a title='{} visualizações'>Edital</a></p>"), Rules()),
        (page("", "<nav><a href=/a title='Destaque {}'>Notícias</a></nav>"), Rules()),
        (page("").replace("</title>", " | {} visitas</title>"), Rules()),
        (page("").replace("</title>", " | Fila {}</title>"), Rules(ignore_patterns=(r"Fila \d+",))),
        (page("").replace("</title>", " {}</title>"), Rules(include_selector="main")),
        (page("").replace("</title>", " {}</title>"), Rules(exclude_selector="title")),
    ],
    ids=["counter", "menu", "counter in title", "ignored", "not included", "excluded"],
)
def test_titles_and_tooltips_that_are_noise_or_left_out_are_not_recorded(markup, rules):
    found = difference(markup.format(12), markup.format(13), rules=rules)
    assert (found.changed, found.aside) == (False, ())


@pytest.mark.parametrize(
    ("pattern", "is_recorded"), [(r"\b[0-9a-f]{8,}\b", True), (r"\w*\d\w*", True), ("Imagem ou objeto .*", False)]
)
def test_a_pattern_for_tokens_hides_no_new_picture(pattern, is_recorded):
    sides = (rf"{{\rtf1 Mapa da área{{\pict\pngblip {picture}}}\par}}" for picture in ("aa01", "bb02"))
    assert bool(difference(*sides, rules=Rules(ignore_patterns=(pattern,))).aside) == is_recorded


def test_looks_outside_the_include_selector_are_not_recorded():
    sides = (page("", TABLE.format(f"<td bgcolor={colour}></td>")) for colour in ("green", "red"))
    assert not difference(*sides, rules=Rules(include_selector="main")).aside


def test_cards_with_a_heading_may_trade_places():
    cards = [f"<div class=card><h3>{name}</h3><p>Sobre {name}.</p></div>" for name in ("Alfa", "Beta", "Gama")]
    found = difference(*(page(f"<div>{''.join(order)}</div>") for order in (cards, cards[::-1])))
    assert (found.changed, len(found.aside)) == (False, 1)
