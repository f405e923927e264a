import pytest

from ingestion.reading.structure.notes import amending_act, is_note


@pytest.mark.parametrize(
    ("note", "act"),
    [
        ("(Redação dada pela Emenda Constitucional nº 138, de 2025)", "Emenda Constitucional nº 138, de 2025"),
        ("(Incluído pelo Decreto-lei nº 229, de 28.2.1967", "Decreto-lei nº 229, de 28.2.1967"),
        ("(Parágrafo acrescido pela Lei nº 13.853, de 8/7/2019, publicada no DOU)", "Lei nº 13.853, de 8/7/2019"),
        ("(“Caput” do artigo com redação dada pela Lei nº 9, de 1/2/2003)", "Lei nº 9, de 1/2/2003"),
        ("(Primitivo parágrafo único renumerado pela Lei nº 9, de 1/2/2003)", "Lei nº 9, de 1/2/2003"),
        ("(Renumerado do inciso VI, pela Lei Complementar nº 7, de 1970)", "Lei Complementar nº 7, de 1970"),
        ("(Revogada pela REN ANEEL 1.000, de 14.12.2021)", "REN ANEEL 1.000, de 14.12.2021"),
        (
            "(Redação dada pelo(a) Instrução Normativa RFB nº 2, de 3 de maio de 2022)",
            "Instrução Normativa RFB nº 2, de 3 de maio de 2022",
        ),
        ("(Artigo acrescentado pelo art. 2º da Lei nº 21, de 14/7/2015.)", "Lei nº 21, de 14/7/2015"),
        ("- Artigo 5º com redação dada pela Lei nº 17.293, de 15/10/2020.", "Lei nº 17.293, de 15/10/2020"),
        ("Redação dada pela Resolução BCB nº 30, de 2020.", "Resolução BCB nº 30, de 2020"),
        ("(Parágrafo único acrescido pela Lei nº 8, transformado em § 1º pela Lei nº 9)", "Lei nº 9"),
        ("(Redação dada pela Lei nº 9, retificada no DOU de 1/2/2003)", "Lei nº 9"),
        ("(Vide Lei nº 8, de 1990, alterada pela Lei nº 9)", None),
        ("(Vide ADI 6.298) (Vigência) Produção de efeitos", None),
    ],
)
def test_notes_of_several_publishers(note, act):
    assert is_note(note)
    assert amending_act(note) == act


@pytest.mark.parametrize(
    "text",
    [
        "(VETADO)",
        "(trinta)",
        "(Lei Maria da Penha)",
        "(vigência de dois anos)",
        "(incluídos os juros de mora)",
        "(excluído o ICMS)",
    ],
)
def test_enacted_words_in_brackets_are_no_note(text):
    assert not is_note(text)
