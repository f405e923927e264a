import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.search.query import parse_query, phrase_of
from ingestion.search.references import resolve
from ingestion.search.roots import root_of
from ingestion.search.words import fold

TEXTS = {
    "1": "multa e tarifa",
    "2": "multa sem edital",
    "3": "tarifa social",
    "4": "edital de P&D",
    "5": "social tarifa",
}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("multa tarifa", "1"),
        ("multa E tarifa", "1"),
        ("multa|edital", "124"),
        ("multa tarifa OU edital", "12"),
        ("(multa tarifa) OU edital", "124"),
        ('(multa & !edital) | "tarifa social"', "13"),
        ("tarifa -(multa OU edital)", "35"),
        ('tarifa NÃO "tarifa social"', "15"),
        ("TARIFA NÃO SOCIAL", ""),
        ("multa (tarifa OU -edital)", "1"),
        ("multa - edital", "2"),
        ("((multa) OU edital))) OU", "124"),
        ("P&D", "4"),
        ("qual é a multa do edital?", "2"),
    ],
)
def test_operators_and_parentheses(query, found):
    assert "".join(name for name, text in TEXTS.items() if parse_query(query).matches(text)) == found


@pytest.mark.parametrize("query", ["multa OU -edital", "-(a b)", "()", "(" * 40 + "multa"])
def test_a_query_that_would_find_nearly_everything_or_nests_too_deep_is_refused(query):
    with pytest.raises(ValidationError):
        parse_query(query)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'()|&!-",./º§% ', *"lei |art. |CF |OU |nº |8.078|90|0|a|de |REN |²|٣".split("|")])))
def test_any_text_is_read_or_refused(pieces):
    try:
        query = resolve(parse_query("".join(pieces)), {}, lambda norm: [1])
    except ValidationError:
        return
    assert not query.matches("")


LGPD = ["Lei 13.709", "13.709/2018", "Lei nº 13.709", "lei n. 13709/18", "Lei no 13.709, de 14 de agosto de 2018"]


@pytest.mark.parametrize("keyword", LGPD)
def test_the_spellings_of_a_norm_are_one(keyword):
    for query in (phrase_of(keyword), parse_query(keyword)):
        assert [
            text for text in [*LGPD, "Lei Federal n.º 13.709, de 14.8.2018"] if not query.matches(f"a {text};")
        ] == []
        assert not any(map(query.matches, ["R$ 13.709,00", "Lei nº 113.709", "Portaria nº 13.709, de 2019"]))


@pytest.mark.parametrize(
    "spellings",
    [
        ("12.345.678/0001-90", "12345678000190", "12345678/0001-90"),
        ("12.ABC.345/01DE-35", "12ABC34501DE35"),
        ("123.456.789-01", "12345678901"),
        ("0001234-56.2020.4.01.3400", "00012345620204013400"),
        ("48500.001234/2020-11", "48500001234202011"),
        ("2004.34.00.012345-6", "200434000123456"),
        ("REN 1.000/2021", "Resolução Normativa nº 1.000, de 7 de dezembro de 2021", "ren nº 1000"),
    ],
)
def test_a_number_matches_with_or_without_its_punctuation(spellings):
    for typed in spellings:
        for query in (phrase_of(typed), parse_query(typed)):
            assert all(query.matches(f"sob o nº {text}, e") for text in spellings)
            assert not any(query.matches(text.replace("1", "7", 1)) for text in spellings)


@pytest.mark.parametrize(
    "family",
    [
        "religar religação religada religam",
        "prescrever prescreve prescrição prescrito",
        "pagar pagamento paga pagou pague",
        "suspender suspensão suspenso",
        "considerar considera considerados",
        "indenizar indenização indenizações",
        "penhorar penhora penhorados",
    ],
)
def test_a_family_of_words_shares_a_root(family):
    assert len(set(map(root_of, fold(family).split()))) == 1


def test_a_verb_is_conjugated_and_a_noun_is_not():
    assert all(map(parse_query("suspender").matches, ["suspenderá", "suspendeu", "suspendidas"]))
    pairs = [("conta", "contados"), ("carga", "cargo"), ("tarifa", "tarifação"), ("poder", "pode")]
    assert not any(parse_query(word).matches(text) for word, text in pairs)


@pytest.mark.parametrize(
    ("typed", "number", "addresses", "rest"),
    [
        ("Lei 8.078/1990 art. 49", "8078", "Art. 49", ""),
        ("art. 49 do cdc", "8078", "Art. 49", ""),
        ("CDC,art.49", "8078", "Art. 49", ""),
        ("o que diz o artigo 49 do Código de Defesa do Consumidor?", "8078", "Art. 49", ""),
        ("Lei 8.078/90 (CDC), art. 6º, VIII", "8078", "Art. 6º, VIII", ""),
        ("L8078 art 49", "8078", "Art. 49", ""),
        ("8.078 art. 49", "8078", "Art. 49", ""),
        ("CDC/art. 42, p.u.", "8078", "Art. 42, Parágrafo único", ""),
        ("artigo quinto da C.F.", "1988", "Art. 5º", ""),
        ("dec-lei 5.452 art 611 A", "5452", "Art. 611-A", ""),
        ("ANEEL 414 art. 176", "414", "Art. 176", ""),
        ("§ 8º do art. 477 da CLT", "5452", "Art. 477, § 8º", ""),
        ("CLT 477", "5452", "477", ""),
        ("art. 5º da CF/88", "1988", "Art. 5º", ""),
        ("art 5 constituicao federal de 1988", "1988", "Art. 5º", ""),
        ("art. 5º, caput, CF", "1988", "Art. 5º, caput", ""),
        ("art. 102, I, a, da Constituição", "1988", "Art. 102, I, a", ""),
        ("arts. 5º e 6º da CF", "1988", "Art. 5º; Art. 6º", ""),
        ("art. 5º da CF, inciso XI", "1988", "Art. 5º, XI", ""),
        ("CF art 5 inciso 11", "1988", "Art. 5º, XI", ""),
        ("art. 5 da CF CIVIL", "1988", "Art. 5º", "civil"),
        ("art 5 CF88 LV", "1988", "Art. 5º, LV", ""),
        ("art. 300 e ss. do CPC15", "13105", "Art. 300", ""),
        ("art. 186 c/c art. 927 do CC", "10406", "Art. 186; Art. 927", ""),
        ("ADCT, art. 76", "1988", "ADCT 76", ""),
        ("art. 10, II, b, do ADCT da CF/88", "1988", "ADCT 10, II, b", ""),
        ("Código Civil de 2002, artigo 1.228, § 1º", "10406", "Art. 1.228, § 1º", ""),
        ("art. 186 CC/02", "10406", "Art. 186", ""),
        ("CPC/73 art. 273", "5869", "Art. 273", ""),
        ("Resolução 414/2010 da ANEEL art. 176", "414", "Art. 176", ""),
        ("nr 12 12.3.1", "12", "12.3.1", ""),
        ("LGPD (consentimento OU titular)", "13709", "", "consentimento titular"),
        ("prazo na Lei 8.078 do consumidor", "8078", "", "prazo consumidor"),
        ("13.709 consentimento", "13709", "", "consentimento"),
        ('"LGPD" consentimento', "", "", ""),
        ("LGPD OU CDC", "", "", ""),
        ("constituição de empresa", "", "", ""),
        ("multa de 1.000 reais", "", "", ""),
        ("lei sobre 13 salário", "", "", ""),
    ],
)
def test_what_a_query_names(typed, number, addresses, rest):
    query = resolve(parse_query(typed), {}, lambda norm: [norm.number])
    words = " ".join(term.words for term in query.within.wanted())
    assert ("".join(query.documents), "; ".join(map(str, query.addresses)), words) == (number, addresses, rest)


@pytest.mark.parametrize(
    "typed",
    [
        "art. 14 do CDC e art. 927 do CC",
        "CDC art. 14 c/c CC art. 927",
        "CDC 14, CC 927",
        "art 14 cdc art 927 cc",
        "CDC, art. 14, combinado com o art. 927 do Código Civil",
    ],
)
def test_each_provision_cited_belongs_to_its_own_norm(typed):
    query = resolve(parse_query(typed), {}, lambda norm: [norm.number])
    places = [(norm, path) for norm in ("8078", "10406") for path in ("Art. 14", "Art. 927")]
    found = [(norm, path) for norm, path in places if query.finds(" texto ", norm, [path])]
    assert found == [("8078", "Art. 14"), ("10406", "Art. 927")]
