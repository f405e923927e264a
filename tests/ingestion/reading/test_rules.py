"""Selectors and ignore patterns of a source."""

import pytest

from ingestion.reading import Rules, RulesError, SelectorMissedError, check_rules, erasing, read, reader_signature

PAGE = b"""<html><nav>Menu</nav><div id="a"><p>Primeiro <b class="x">ruido</b> trecho</p><p>Lote 77</p></div>fora
<div class="b"><a href="/doc?v=3">Lote 78</a></div><footer id="rodape">Plantao: 8h</footer></html>"""


def text(**chosen):
    return read(PAGE, rules=Rules(**chosen)).text


def test_include_keeps_only_what_it_matches_once():
    assert text(include_selector="#a, #a p") == "Primeiro ruido trecho\nLote 77"


def test_include_can_choose_what_is_normally_chrome():
    assert "Plantao" not in text()
    assert text(include_selector="footer") == "Plantao: 8h"
    assert "Plantao" in text(include_selector="body")


def test_exclude_keeps_the_text_around_it():
    assert text(include_selector="#a", exclude_selector=".x") == "Primeiro trecho\nLote 77"


def test_an_include_that_matches_nothing_is_a_failure():
    with pytest.raises(SelectorMissedError, match="#nada"):
        text(include_selector="#nada")


def test_patterns_erase_text_and_links_in_any_format():
    ignoring = Rules(ignore_patterns=(r"Lote \d+", "ruido"))
    reading = read(PAGE, rules=ignoring)
    assert (reading.text, reading.links) == ("Primeiro trecho\nfora", [])
    assert read(b"Aviso. Lote 1", rules=ignoring).fingerprint == read(b"Aviso. Lote 2", rules=ignoring).fingerprint


def test_a_pattern_that_runs_out_of_time_hides_nothing(monkeypatch):
    monkeypatch.setattr(erasing, "PATTERN_SECONDS", 0.05)
    data = b"<p>aaa</p><p>" + b"a" * 60 + b"!</p>"
    assert read(data, rules=Rules(ignore_patterns=(r"^(a|aa)+$",))).text == read(data).text


@pytest.mark.parametrize(
    "bad",
    [
        {"include_selector": "div >"},
        {"include_selector": "//div[@id='a'"},
        {"exclude_selector": "p::before"},
        {"exclude_selector": "svg|a"},
        {"charset": "klingon"},
        {"charset": "zlib"},
        {"ignore_patterns": ("(",)},
        {"ignore_patterns": (".*",)},
        {"ignore_patterns": ("((a{999}){999}){999}",)},
        {"ignore_patterns": ("a",) * 51},
    ],
)
def test_a_bad_rule_is_refused_by_field(bad):
    with pytest.raises(RulesError) as refusal:
        check_rules(Rules(**bad))
    assert [refusal.value.field] == list(bad)


def test_each_rule_changes_the_signature():
    good = [Rules(), Rules("#a"), Rules("", "#a"), Rules(ignore_patterns=(r"\d{2}/\d{4}",)), Rules(charset="latin-1")]
    for chosen in good:
        check_rules(chosen)
    assert len({reader_signature(chosen) for chosen in good}) == len(good)


def test_a_template_region_is_set_aside_but_never_an_act_that_stands_in_its_place():
    def reading(first_box):
        markup = (
            f"<body><div>{first_box}</div><p>Art. 1º Fica criado o porto.</p><p>Art. 2º Revoga-se o resto.</p></body>"
        )
        return read(markup.encode(), rules=Rules(template_selector="body > div"))

    shared = reading("<p>Governo do Estado</p><p>Casa Civil</p>")
    assert ([block.text for block in shared.aside], "Casa" in shared.text) == (
        ["Governo do Estado", "Casa Civil"],
        False,
    )
    assert "Cria o porto" in reading("<p>LEI Nº 12, DE 3 DE MAIO DE 2020</p><p>Cria o porto</p>").text
