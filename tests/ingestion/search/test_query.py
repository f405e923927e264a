import unicodedata

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.search.inflection import forms
from ingestion.search.query import parse_query
from ingestion.search.snippets import snippet
from ingestion.search.words import fold

PAIRS = (
    "edital/editais material/materiais resolução/resoluções ação/ações lei/leis item/itens papel/papéis bem/bens "
    "civil/civis útil/úteis órgão/órgãos mês/meses país/países juiz/juízes valor/valores imóvel/imóveis "
    "tabelião/tabeliães lençol/lençóis réu/réus gás/gases qualquer/quaisquer art/artigos revogado/revogadas "
    "cidadão/cidadãos mãe/mães base/bases real/reais"
).split()


@pytest.mark.parametrize("pair", PAIRS)
def test_each_form_of_a_word_finds_the_other(pair):
    one, other = fold(pair).split()
    assert other in forms(one)
    assert one in forms(other)


@pytest.mark.parametrize("pair", ["mal/mais", "pai/país", "mão/mães", "estado/estada", "medida/medido", "sei/seis"])
def test_lookalikes_are_other_words(pair):
    one, other = fold(pair).split()
    assert other not in forms(one)
    assert one not in forms(other)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("RESOLUÇÃO Nº 1.000/2021", "resolucao n 1000 2021"),
        (unicodedata.normalize("NFD", "Ação"), "acao"),
        ("§1º do art. 5o", "§ 1 do art 5"),
        ("L14133, item 3.2.1", "l 14133 item 3 2 1"),
        ("R$ 1.500.000,00", "r 1500000 00"),
        ("ﬁscali\u00adzação\u00a0e-CAC", "fiscalizacao e- cac"),
    ],
)
def test_text_is_folded(text, words):
    assert fold(text) == words


@pytest.mark.parametrize("text", ["", " ", "-lei", '""', "&|!", "a" * 2001, "a " * 251])
def test_a_query_with_nothing_to_find_or_past_the_limit_is_refused(text):
    with pytest.raises(ValidationError):
        parse_query(text)


def test_a_snippet_shows_where_the_words_come_together():
    text = "Edital. " + "outra coisa " * 100 + "os (editais) de licitação, e a ampla  defesa. " + "fim " * 100
    found = snippet(text, parse_query('edital licitacao "ampla defesa"'))
    assert [found.text[start:end] for start, end in found.highlights] == ["editais", "licitação", "ampla defesa"]
    assert found.text.startswith("… ")
    assert found.text.endswith(" …")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8"), max_size=30))
def test_whatever_has_words_highlights_itself(text):
    text = text.translate(str.maketrans("", "", '"“”„«»')) + " lei"
    if len(fold(text).split()) < 60:
        found = snippet(text, parse_query(f'"{text}"'))
        assert found.highlights
        assert "".join(part for part, _marked in found.parts) == found.text
