import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.reading.model import Provision
from ingestion.reading.structure import AddressError, address_of, parse_address, split_addresses

SPELLINGS = {
    "37": ["37", " 037. "],
    "Art. 5º": ["art. 5º", " Artigo 5o. ", "5º", "ART 5°", "art.5", "Article 5"],
    "1.636": ["1.636"],
    "Art. 1.636": ["art. 1.636", "1636"],
    "item 1.636": ["subitem 1.636"],
    "Art. 300-A": ["300-a", "300A", "art. 300 A", "300 – A"],
    "Art. 2º-D": ["art. 2º-D", "2-D"],
    "Art. único": ["artigo único", "único"],
    "ADCT 76": [
        "adct 76",
        "ADCT, Art. 76",
        "art. 76, ADCT",
        "art. 76 do Ato das Disposições Constitucionais Transitórias",
    ],
    "ADCT 76-B, § 1º": ["art. 76-b, §1º, do adct", "§ 1º do art. 76-B do ADCT"],
    "Art. 37, XVI": ["art 37 xvi", "inciso XVI do art. 37", "Art. 37, caput, inc. XVI", "art. 37 - XVI"],
    "Art. 37, XVI, c": ['art. 37, XVI, "c"', "alínea c do inciso XVI do artigo 37", "art. 37, XVI, c)"],
    "Art. 5º, § 2º": ["art. 5º, § 2º", "art. 5o §2o", "parágrafo segundo do art. 5", "art. 5, par. 2"],
    "Art. 5º, Parágrafo único, II": ["art. 5, parágrafo único, II", "art. 5º, § único, ii", "art. 5, p. ún., II"],
    "Art. 5º, caput": ["caput do art. 5º"],
    "Art. 2º, item 1": ["Art. 2º, 1", "article 2(1)"],
    "12.11.2.1": ["12.11.2.1.", "item 12.11.2.1"],
    "12.11.2, a": ["12.11.2 a)", "alínea “a” do subitem 12.11.2"],
    "item 3": ["Item 3"],
    "Anexo II": ["anexo ii", "ANEXO nº II"],
    "Anexo II, item 1.2": ["Anexo II, 1.2", "item 1.2 do Anexo II"],
    "Anexo I do Anexo II": ["Anexo II, Anexo I"],
    "Ato de aprovação, Art. 1º": ["art. 1º do ato de aprovação"],
    "Cláusula décima primeira, § 1º": ["§ 1º da cláusula décima primeira"],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_what_people_type_has_one_spelling(spelling):
    assert {str(parse_address(typed)) for typed in [spelling, *SPELLINGS[spelling]]} == {spelling}


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "licitação",
        "5, 6",
        "0",
        "§ 2º",
        "XVI",
        "art.",
        "art. 5 da Lei 8.666",
        "art. 37, XVI, XVII",
        "1..2",
        "9" * 5000,
        "Capítulo II",
        "art. 5 a 10",
        "art. 5 e 6",
        "1.2, 1.3",
        "ADCT 1.2",
        "\x00",
    ],
)
def test_what_names_no_single_provision_is_refused(typed):
    with pytest.raises(AddressError, match="não é o endereço de um dispositivo"):
        parse_address(typed)


@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        ("1.2", ["1.2", "1.2.1", "1.2, a", "Anexo, 1.2"], ["1.20", "Art. 12", "12", "1", "11.2", "2.1.2"]),
        ("1.636", ["Art. 1.636, § 1º", "1.636", "1.636.1"], ["Art. 1.636-A", "1.63", "Art. 1º"]),
        ("art. 12", ["Art. 12", "Art. 12, I", "Anexo, Art. 12"], ["12", "12.1", "1.2", "ADCT, Art. 12", "Art. 120"]),
        ("art. 37, XVI", ["Art. 37, XVI", "Art. 37, XVI, b"], ["Art. 37", "Art. 37, XVII", "Art. 37, § 1º, XVI"]),
        ("art. 5, caput", ["Art. 5º", "Art. 5º, II", "Art. 5º, Pena"], ["Art. 5º, § 1º", "Art. 5º, Parágrafo único"]),
        ("ADCT 76", ["ADCT, Art. 76, § 1º"], ["Art. 76", "ADCT, Art. 76-A"]),
        (
            "Anexo 2",
            ["Anexo II", "Anexo II, 1.1", "Anexo II, Anexo I"],
            ["Anexo III", "Anexo I, Anexo II", "Anexo II-A"],
        ),
        ("1.2, a", ["1.2, a", "1.2, a, 1"], ["1.2", "1.2.1, a"]),
    ],
)
def test_an_address_covers_itself_and_what_is_inside_it(typed, inside, outside):
    assert [path for path in inside + outside if parse_address(typed).covers(path)] == inside


@pytest.mark.parametrize(
    ("typed", "paths", "meant"),
    [
        ("3", ["2.1", "3", "3.1"], ["3", "3.1"]),
        ("3", ["Art. 3º", "Anexo I, 3"], ["Art. 3º"]),
        ("Anexo I, 3", ["Art. 3º", "Anexo I, 3"], ["Anexo I, 3"]),
        ("1.2", ["1.2", "Anexo I, 1.2"], ["1.2"]),
        ("1.2", ["Art. 1º", "Anexo I, 1.2"], ["Anexo I, 1.2"]),
    ],
)
def test_the_document_settles_what_a_number_means(typed, paths, meant):
    assert [each.path for each in parse_address(typed).select([Provision(p, None, "") for p in paths])] == meant


def test_a_list_is_cut_only_where_a_new_address_starts():
    typed = "5, 300-A, Art. 37, XVI, b, 1.2, Anexo I, Anexo II, 3.1; ADCT, art. 76\ninciso I, do art. 9, 10, nada"
    assert split_addresses(typed) == [
        *("5", "300-A", "Art. 37, XVI, b", "1.2", "Anexo I", "Anexo II, 3.1", "ADCT, art. 76"),
        *("inciso I, do art. 9", "10, nada"),
    ]


def optional(*names):
    return st.sampled_from(["", *names])


ITEMS = st.lists(st.integers(1, 21), min_size=1, max_size=4)
PATHS = (
    st.tuples(
        optional("Anexo", "Anexo IV-A", "Anexo II, Anexo I", "Anexo X, Apêndice A", "Texto 2", "PORTARIA Nº 12"),
        st.sampled_from(
            ["Art. 1º", "Art. 10", "Art. 1.636-A", "Art. único", "3", "1.2", "12.135", "A.1", "Cláusula 2ª"]
        ),
        optional("§ 1º", "§ 10-A", "Parágrafo único"),
        optional("I", "V", "XL", "C", "II-A"),
        optional("a", "c", "i", "v", "aa", "b-1"),
        optional("1", "12"),
    )
    .map(lambda names: ", ".join(filter(None, names)))
    .filter(lambda path: not re.search(r"(^|, )3, \d+$", path))
)


@settings(derandomize=True, max_examples=300)
@given(st.lists(PATHS, min_size=1, max_size=3))
def test_any_path_can_be_typed_stored_and_listed(paths):
    spellings = [str(address_of(path)) for path in paths]
    assert split_addresses("; ".join(spellings)) == spellings
    for path, spelling in zip(paths, spellings, strict=True):
        assert parse_address(path).covers(path)
        assert parse_address(spelling).covers(path)


@settings(derandomize=True, max_examples=200)
@given(ITEMS, ITEMS)
def test_an_item_covers_exactly_those_that_extend_its_number(followed, changed):
    one, other = (".".join(map(str, numbers)) for numbers in (followed, changed))
    assert parse_address(f"item {one}").covers(other) == (changed[: len(followed)] == followed)


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*"15.,- º§aIx²٣", "art", "item ", "anexo ", " do ", "ADCT"]), max_size=8).map("".join))
def test_any_text_is_refused_or_has_a_stable_spelling(typed):
    try:
        spelling = str(parse_address(typed))
    except AddressError:
        return
    assert str(parse_address(spelling)) == spelling
