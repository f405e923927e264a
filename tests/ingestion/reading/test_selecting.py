import json

import pytest

from ingestion.reading import Rules, RulesError, SelectorMissedError, check_rules, read

PAGE = """<html><head><title>Tarifas</title><meta name="revisao" content="Revisão 7">
<script type="application/ld+json">{"norma": {"situacao": "vigente"}}</script></head><body>
<div id="a" data-v="v12">Antes, <b>forte</b> depois</div><p class="b">Tarifa de ônibus</p>
<span id="quando">Atualizado em 02/01/2027 às 10:31</span></body></html>""".encode()
DATA = b"""{"gerado": "10:31", "normas": [{"id": 1, "ativa": true, "taxa": 0.12345678901234567891, "visitas": 7},
{"id": 2, "ativa": false, "taxa": 2.5, "visitas": 9}]}"""
XML = b"<?xml version='1.0'?><leis gerado='10:31'><lei n='1'>Primeira</lei><lei n='2'>Segunda</lei></leis>"


def lines(data, include="", exclude="", **others):
    check_rules(rules := Rules(include, exclude, **others))
    reading = read(data, rules=rules)
    assert not reading.unreadable
    return [provision.text for provision in reading.provisions]


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        ("//p[@class='b']", "", ["Tarifa de ônibus"]),
        (".b, //div[contains(., 'Antes, ')]", "xpath:.//b", ["Antes, depois", "Tarifa de ônibus"]),
        ("xpath1://div/text()", "", ["Antes,", "depois"]),
        ("#a", "//div/text()[2]", ["Antes, forte"]),
        ("//div/@data-v", "", ["v12"]),
        ("//title, meta[name=revisao]", "", ["Tarifas", "Revisão 7"]),
        ("count(//p)", "", ["1"]),
        ("//p[re:test(., 'tarifa', 'i')]/self::node()", "", ["Tarifa de ônibus"]),
        ("//span[@id='quando']", "", ["Atualizado em 02/01/2027 às 10:31"]),
        ("json:$.norma.situacao", "", ["situacao: vigente"]),
    ],
)
def test_a_page_is_cut_down_by_any_mix_of_selectors(include, exclude, expected):
    assert lines(PAGE, include, exclude) == expected


def test_xpath_and_a_content_selector_add_up():
    assert lines(PAGE, "//div", content_selector=".b") == ["Antes, forte depois", "Tarifa de ônibus"]


def test_json_is_cut_down_by_jsonpath_with_every_digit_kept():
    assert lines(DATA, "$.normas[?(@.taxa < 1)].taxa, $.normas[1].id") == ["taxa: 0.12345678901234567891", "id: 2"]
    rest = json.dumps({"normas": [{"id": 2, "ativa": False, "taxa": 2.5}]}).encode()
    assert lines(DATA, exclude="$.gerado, $..visitas, $.normas[?(@.id == 1)]") == lines(rest)


def test_xml_is_cut_down_by_xpath_and_read_whole_if_that_finds_nothing():
    assert lines(XML, "//lei[@n='2']/text()") == ["Segunda"]
    assert lines(XML, "//div") == lines(XML, "#a") == lines(XML)


@pytest.mark.parametrize(("data", "selector"), [(PAGE, "//h2"), (PAGE, "string(//h1)"), (PAGE, "$.x"), (DATA, "$.x")])
def test_a_selector_that_finds_nothing_is_no_empty_reading(data, selector):
    with pytest.raises(SelectorMissedError):
        lines(data, selector)


@pytest.mark.parametrize(
    ("rules", "told"),
    [
        (Rules("//div["), "XPath inválido"),
        (Rules("//p[matches(., 'a')]"), "matches"),
        (Rules("//atom:entry"), "atom"),
        (Rules("//p[@id=$x]"), "variáveis"),
        (Rules("$.a[?("), "JSONPath inválido"),
        (Rules("p,"), "CSS inválido"),
        (Rules("p, count(//p)"), "sozinho"),
        (Rules(exclude_selector="count(//p)"), "sozinho"),
    ],
)
def test_a_selector_that_could_not_work_is_refused_with_its_cause(rules, told):
    with pytest.raises(RulesError, match=told):
        check_rules(rules)
