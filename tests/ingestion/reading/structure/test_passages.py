import random

import pytest

from ingestion.reading.structure import passages
from ingestion.reading.structure.passages import passage_holding
from tests.support.laws import reading


def test_an_article_in_force_is_one_passage():
    found = passages(reading(["CAPÍTULO I", "Art. 1º Cabe:", "~I - antigo;", "I - novo.", "Art. 2º Fim."]).provisions)
    assert found == [
        ("Capítulo I", None, "CAPÍTULO I", "", ()),
        ("Art. 1º", "1", "Art. 1º Cabe:\nI - novo.", "", ("CAPÍTULO I",)),
        ("Art. 2º", "2", "Art. 2º Fim.", "", ("CAPÍTULO I",)),
    ]


def test_long_and_repeated_sections_get_unique_paths_and_lose_nothing():
    lines = ["#Avisos", *["Um aviso qualquer."] * 500, "palavra " * 2_000, "#Outros", "#Avisos", "#Avisos (2)"]
    found = passages(reading(lines).provisions)
    assert len({passage.path for passage in found}) == len(found)
    assert max(len(passage.text) for passage in found) <= 4_000
    assert " ".join(passage.text for passage in found).split() == " ".join(lines).replace("#", "").split()


def long_article(changed=None):
    filler = "e assim se fará em todos os casos " * 20
    incisos = [f"{n} - {'outra' if n == changed else 'uma'} regra {filler};" for n in "I II III IV V VI VII".split()]
    alineas = [f"{letter}) a hipótese {filler};" for letter in "abcdefg"]
    return ["Art. 1º São regras:", *incisos, "§ 1º É curto:", "I - deveras.", "§ 2º Vale quando:", "I - há:", *alineas]


def test_a_long_article_is_cut_at_its_provisions_and_each_piece_has_what_leads_to_it():
    found = {each.path: each for each in passages(reading([*long_article(), "Art. 2º Fim."]).provisions)}
    assert list(found)[:2] == ["Art. 1º", "Art. 1º, I"]
    assert found["Art. 1º, § 1º"][1:4] == ("1", "§ 1º É curto:\nI - deveras.", "Art. 1º São regras:")
    assert found["Art. 1º, § 2º, I, c"].lead_in == "Art. 1º São regras:\n§ 2º Vale quando:\nI - há:"
    assert "\n".join(each.text for each in found.values()) == reading([*long_article(), "Art. 2º Fim."]).text


def test_a_provision_is_found_in_the_piece_that_holds_it():
    provisions = reading([*long_article(), "Art. 2º Cabe:", "I - isto."]).provisions
    paths = ["Art. 1º", "Art. 1º, § 1º, I", "Art. 2º, I"]
    assert [passage_holding(provisions, path).path for path in paths] == ["Art. 1º", "Art. 1º, § 1º", "Art. 2º"]


def test_an_edit_to_a_long_article_alters_one_passage():
    before, after = (set(passages(reading(long_article(changed)).provisions)) for changed in (None, "II"))
    assert [each.path for each in after - before] == ["Art. 1º, II"]


@pytest.mark.parametrize("seed", range(5))
def test_a_line_added_to_a_long_section_leaves_most_passages_as_they_were(seed):
    rng = random.Random(seed)
    lines = [f"Aviso {n} {'palavra ' * rng.randint(3, 40)}no fim." for n in range(600)]
    before, after = (
        {each.text for each in passages(reading(text).provisions)}
        for text in (lines, [*lines[:3], f"Um aviso novo {'longo ' * rng.randint(20, 200)}aqui.", *lines[3:]])
    )
    assert len(before) > 30
    assert len(before - after) <= 5


def test_the_rest_of_a_long_table_is_led_in_by_its_first_row():
    rows = ["Tarifa | Valor", *(f"Classe {n} de consumo residencial | {n},00" for n in range(300))]
    first, *rest = passages(reading(["#Preços", *rows]).provisions)
    assert (first.lead_in, {(each.lead_in, each.headings) for each in rest}) == ("", {("Tarifa | Valor", ("Preços",))})


def test_headings_follow_the_divisions_and_a_marginal_title_is_one_articles():
    lines = ["TÍTULO I", "DOS CRIMES", "CAPÍTULO I", "DA VIDA", "Art. 1º Vale.", "Furto simples", "Art. 2º Subtrair."]
    lines += ["Art. 3º Outro.", "TÍTULO II", "DAS PENAS", "Art. 4º Fim."]
    found = {each.article: each.headings for each in passages(reading(lines).provisions)}
    assert found["2"] == ("TÍTULO I DOS CRIMES", "CAPÍTULO I DA VIDA", "Furto simples")
    assert (found["3"], found["4"]) == (found["2"][:2], ("TÍTULO II DAS PENAS",))
