import pytest

from ingestion.reading.structure import normalise_article, passages
from tests.support.laws import reading


def test_an_article_in_force_is_one_passage():
    found = passages(reading(["CAPÍTULO I", "Art. 1º Cabe:", "~I - antigo;", "I - novo.", "Art. 2º Fim."]).provisions)
    assert found == [
        ("Capítulo I", None, "CAPÍTULO I"),
        ("Art. 1º", "1", "Art. 1º Cabe:\nI - novo."),
        ("Art. 2º", "2", "Art. 2º Fim."),
    ]


def test_long_and_repeated_sections_get_unique_paths_and_lose_nothing():
    lines = ["#Avisos", *["Um aviso qualquer."] * 500, "palavra " * 2_000, "#Outros", "#Avisos", "#Avisos (2)"]
    found = passages(reading(lines).provisions)
    assert len({passage.path for passage in found}) == len(found)
    assert max(len(passage.text) for passage in found) <= 4_000
    assert " ".join(passage.text for passage in found).split() == " ".join(lines).replace("#", "").split()


@pytest.mark.parametrize(
    ("typed", "article"),
    [
        ("art. 5º", "5"),
        (" Artigo 5o. ", "5"),
        ("1.636", "1636"),
        ("300-a", "300-A"),
        ("300A", "300-A"),
        ("art. 2º-D", "2-D"),
        ("ADCT 76", "ADCT 76"),
        ("art. 76-b do adct", "ADCT 76-B"),
        ("artigo único", "único"),
        ("", None),
        ("licitação", None),
        ("5, 6", None),
    ],
)
def test_typed_articles_are_normalised(typed, article):
    assert normalise_article(typed) == article
