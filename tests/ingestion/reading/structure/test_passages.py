from ingestion.reading.structure import passages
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
