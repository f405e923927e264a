"""A <select> whose options are addresses is a list of links; any other is a form's field."""

import pytest

from ingestion.diff import compare
from ingestion.reading import Link, read

SITE = "https://portal.example"
TITLE = "<h1>Diário Oficial</h1><p>Escolha a edição que deseja consultar.</p>"


def page(markup):
    return read(f"<html><body>{markup}</body></html>".encode(), f"{SITE}/diario/")


def menu(*values, attributes=""):
    options = "".join(f"<option value='{value}'>Edição {number}" for number, value in enumerate(values, 40))
    return f"<select {attributes}><option value=''>Selecione</option>{options}</select>"


def editions(count):
    return menu(*(f"/edicoes/{number}" for number in range(count)))


@pytest.mark.parametrize(
    ("value", "address"),
    [
        ("https://outro.example/e/1", "https://outro.example/e/1"),
        ("/edicoes/1;jsessionid=A1", f"{SITE}/edicoes/1"),
        ("../2026/1", f"{SITE}/2026/1"),
        ("?edicao=1&amp;utm_source=x", f"{SITE}/diario/?edicao=1"),
        ("ver?id=1", f"{SITE}/diario/ver?id=1"),
        (" edição 1.PDF ", f"{SITE}/diario/edi%C3%A7%C3%A3o%201.PDF"),
        ("leis/l1.htm#art2", f"{SITE}/diario/leis/l1.htm#art2"),
    ],
)
def test_an_option_with_an_address_is_a_link_and_no_text(value, address):
    reading = page(TITLE + menu(value))
    assert reading.links == [Link("Edição 40", address)]
    assert reading.text == page(TITLE).text


@pytest.mark.parametrize(
    "value",
    ["2027", "SP", "02/01/2027", "2027/01/02", "jan/2027", "02.01.2027", "1.234", "N/A", "America/Sao_Paulo",
     "application/pdf", ".pdf", "*.pdf", "Por quê?", "ouvidoria@portal.example", "/wEPDwUKMTIz=="],
)  # fmt: skip
def test_the_values_of_a_form_are_no_change(value):
    form = menu(value, attributes="onchange='this.form.submit()'").replace("Edição", "Opção")
    assert page(TITLE + form).fingerprint == page(TITLE).fingerprint


@pytest.mark.parametrize(
    ("script", "links"),
    [
        ("location = this.value;", 1),
        ("window.open(this.options[this.selectedIndex].value, &quot;_top&quot;)", 1),
        ("MM_jumpMenu(parent, this, 0)", 1),
        ("location.href = base + this.value", 0),
        ("location.href = this.value + ending", 0),
    ],
)
def test_a_bare_path_is_an_address_when_the_menu_opens_it_as_it_is(script, links):
    assert len(page(TITLE + menu("edicoes/45", attributes=f'onchange="{script}"')).links) == links


@pytest.mark.parametrize(
    "layout",
    [
        TITLE + "<form>{}</form>",
        TITLE + "<div class='menu-edicoes'>{}</div>",
        f"<main>{TITLE}<form role='search'><label>Edição</label>{{}}</form></main>",
        f"<main>{TITLE}<nav>{{}}</nav></main>",
    ],
)
def test_a_new_option_in_the_content_is_a_new_link(layout):
    difference = compare(page(layout.format(editions(2))), page(layout.format(editions(3))))
    assert difference.summary == "Inclui o link “Edição 42”"


@pytest.mark.parametrize("chrome", ["<header>{}</header>", "<aside>{}</aside>", "<footer>{}</footer>", "<div>{}</div>"])
def test_a_jump_menu_in_the_chrome_is_noise(chrome):
    assert not page(f"{chrome.format(editions(3))}<main>{TITLE}</main>").links


def test_a_menu_left_open_hides_neither_its_options_nor_the_text_after_it():
    reading = page("<select><optgroup label=2026><option value=/e/1 label=Um>1<option value=/e/2>Dois<p>Art. 1º Fica.")
    assert [link.text for link in reading.links] == ["Um", "Dois"]
    assert reading.text == "Art. 1º Fica."
