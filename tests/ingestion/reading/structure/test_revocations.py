import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.diff import compare
from ingestion.reading import Reading, read
from ingestion.reading.structure import is_revoked, label_revoked, parse_structure, passages, revocation_of
from tests.support.laws import blocks

NOTE = "(Revogado pela Lei nº 9, de 2017)"
ARTICLES = ["Art. 1º O poço terá tampa.", "Art. 2º A tampa será de aço."]


def provisions(*lines):
    return label_revoked(parse_structure(blocks(lines)))


def texts(*lines):
    return [passage.text for passage in passages(provisions(*lines))]


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["~Art. 384 - Haverá descanso.", NOTE], f"Art. 384 {NOTE}"),
        (["~Art. 384 - Haverá descanso", f". {NOTE}"], f"Art. 384 {NOTE}"),
        (["~Art. 384 - Haverá descanso.", NOTE[1:-1]], f"Art. 384 {NOTE}"),
        ([f"~Art. 384 - Haverá descanso. {NOTE}"], f"Art. 384 {NOTE}"),
        (["~Art. 384 - Haverá:", "~I - pausa.", NOTE], f"Art. 384 {NOTE}\nI - {NOTE}"),
        (["Art. 384 - Haverá pausa.", "~§ 1º Será curta.", NOTE], f"Art. 384 - Haverá pausa.\n§ 1º {NOTE}"),
        (["~Art. 386 - Há escala.", NOTE, "Art. 386 - Há escala."], "Art. 386 - Há escala."),
        (["~Art. 386 - Há. (Vide Lei nº 1, de 2", "019) Vigência encerrada", "Art. 386 - Há."], "Art. 386 - Há."),
        (["~Art. 386 - Há.", "(Vide ADI 1)", "Art. 386 - Haverá."], "Art. 386 - Haverá.\n(Vide ADI 1)"),
        (["Art. 386 -", "~Há escala.", "haverá escala."], "Art. 386 -\nhaverá escala."),
    ],
)
def test_a_note_is_read_under_the_label_of_its_own_wording(lines, text):
    assert texts(*lines) == [text]


HISTORY = st.tuples(st.lists(st.sampled_from([None, NOTE, "(Vigência encerrada)"]), max_size=3), st.booleans())


@settings(derandomize=True, max_examples=200)
@given(st.lists(HISTORY, min_size=1, max_size=4))
def test_each_article_reads_as_its_last_wording_or_as_revoked(histories):
    lines, expected = [], []
    for number, (notes, is_in_force) in enumerate(histories, 1):
        for note in notes:
            lines += filter(None, [f"~Art. {number}º O prazo é de dez dias.", note])
        last = f"Art. {number}º O prazo é de um mês."
        lines += [last] if is_in_force else [f"~{last}", NOTE]
        expected.append(last if is_in_force else f"Art. {number}º {NOTE}")
    found = provisions(*lines)
    assert [passage.text for passage in passages(found)] == expected
    for number, (_notes, is_in_force) in enumerate(histories, 1):
        assert is_revoked([each for each in found if each.article == str(number)]) != is_in_force
    assert bool(revocation_of(found)) == (len(histories) > 1 and not any(live for _notes, live in histories))


@pytest.mark.parametrize(
    ("head", "sentence"),
    [
        (
            "Revogada pela Lei nº 9, de 2017 Texto para impressão | Cria a taxa.",
            "Norma revogada pela Lei nº 9, de 2017",
        ),
        (f"Mensagem de veto (Vide Lei nº 2) {NOTE} Vigência | Cria a taxa.", "Norma revogada pela Lei nº 9, de 2017"),
        ("(Revogado(a) pelo(a) Portaria RFB nº 9, de 2017)", "Norma revogada pelo(a) Portaria RFB nº 9, de 2017"),
        ("LEI Nº 5, DE 2 DE MAIO DE 2001 (REVOGADA)", "Norma revogada"),
        ("Situação: | Revogada", "Norma revogada"),
        (
            "MEDIDA PROVISÓRIA Nº 9, DE 2017\nVigência encerrada | Cria a taxa.",
            "Norma sem vigência (Vigência encerrada)",
        ),
        ("(Revogada parcialmente pela Lei nº 9, de 2017)", None),
        ("(Revogada pela Lei nº 9, de 2017, exceto o art. 2º)", None),
        ("(Art. 3º revogado pela Lei nº 9, de 2017)", None),
        ("(Revogada pela Medida Provisória nº 9, de 2017) (Vigência encerrada) | Cria a taxa.", None),
        ("(Vide Medida Provisória nº 9, de 2017) Vigência encerrada | Cria a taxa.", None),
        (f"{NOTE}\n(Revigorada pela Lei nº 10, de 2018)", None),
        (f"~{NOTE}", None),
        (f"~Considerando a seca,\n{NOTE}", None),
        (f"Altera a Lei nº 3 {NOTE} e cria a taxa.", None),
        (f"Considerando o Decreto nº 3 {NOTE}, resolve:", None),
        ("Revoga a Lei nº 3, de 1990.", None),
        ("Não consta revogação expressa", None),
    ],
)
def test_the_head_of_a_norm_says_whether_all_of_it_fell(head, sentence):
    found = revocation_of(provisions("LEI Nº 5, DE 2 DE MAIO DE 2001", *head.split("\n"), *ARTICLES))
    assert (found and found.sentence) == sentence


def test_a_list_of_norms_is_not_revoked_with_one_of_them():
    assert not revocation_of(provisions("#Legislação", "LEI Nº 5, DE 2001", NOTE, "LEI Nº 6, DE 2001"))


def test_the_summary_says_that_the_whole_norm_fell():
    live, noted, struck = (
        Reading(provisions=provisions("LEI Nº 5, DE 2001", *lines))
        for lines in (ARTICLES, [NOTE, *ARTICLES], [f"~{article}" for article in ARTICLES])
    )
    assert compare(live, noted).summary.startswith("Norma revogada pela Lei nº 9, de 2017; ")
    assert compare(None, noted).summary == "Documento novo, com 2 artigos; norma revogada pela Lei nº 9, de 2017"
    assert compare(noted, live).summary.startswith("A fonte deixou de dar a norma por revogada")
    assert compare(live, struck).summary.startswith("Norma sem vigência (todos os artigos estão riscados); revoga")


def test_dropping_or_adding_a_second_wording_alters_the_item():
    wording = "1.2 O registro fica disponível aos trabalhadores e à comissão de prevenção de acidentes"
    present, coming = f"{wording}.", f"{wording} e de assédio."
    one, both, other = (
        Reading(provisions=provisions("1.1 Há registro.", *lines)) for lines in ([present], [present, coming], [coming])
    )
    for old, new in ((one, both), (both, other)):
        assert compare(old, new).summary == "Altera o item 1.2"


def test_real_norms(shared):
    def real(name):
        return read((shared / "corpus" / name).read_bytes())

    clt = real("planalto/clt_2024-06-26.htm").provisions
    found = {passage.path: passage.text for passage in passages(clt)}
    assert found["Art. 384"] == "Art. 384 (Revogado pela Lei nº 13.467, de 2017)"
    assert found["Art. 386"].startswith("Art. 386 - Havendo")
    assert "Revogado" not in found["Art. 386"]
    assert not [path for path, text in found.items() if text.startswith("(Revogad")]
    assert not revocation_of(clt)
    revoked = revocation_of(real("other/aneel-ren2016714_2026-04-17.html").provisions)
    assert revoked.sentence == "Norma revogada pela REN ANEEL 1.000, de 14.12.2021"


@pytest.mark.parametrize(
    ("notice", "is_whole"),
    [
        ("Atenção: esta norma foi revogada pela Resolução nº 9, de 2026.", True),
        ("Esta Resolução encontra-se revogada.", True),
        ("Esta Deliberação está revogada pela Resolução 9.", True),
        ("Situação: Revogação total", True),
        ("Revogado pela Resolução 9 o art. 2º.", False),
    ],
)
def test_a_notice_in_other_words_revokes_the_norm_unless_it_names_a_part(notice, is_whole):
    text = f"RESOLUÇÃO Nº 5, DE 2 DE JANEIRO DE 2020\n\n{notice}\n\nArt. 1º O prazo é de dez dias.\n\nArt. 2º Vale já."
    assert bool(revocation_of(read(text.encode()).provisions)) == is_whole
