import json
import random
import textwrap

import pytest

from ingestion.diff import compare
from ingestion.reading import Link, Reading, read
from tests.support.laws import invented_law, reading

LAW = """
    Art. 1º São deveres do agente:
    I - publicar o relatório anual de gestão;
    II - manter o cadastro de fornecedores.
    Parágrafo único. O prazo é de 30 dias.
    Art. 2º A multa é de 1,5% da receita bruta apurada no exercício.
    § 1º A multa dobra na reincidência.
    Art. 3º Esta Lei entra em vigor na data de sua publicação oficial.
"""
FINE = "Art. 2º A multa é de 1,5% da receita bruta apurada no exercício."


def named(old, new):
    return [f"{change.path}={change.kind}" for change in compare(reading(old), reading(new)).provisions]


def amended(*replacements):
    text = LAW
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    ("replacements", "expected", "summary"),
    [
        (("30 dias", "60 dias"), ["Art. 1º, Parágrafo único=MODIFIED"], "Altera o art. 1º, parágrafo único"),
        (("1,5%", "15%"), ["Art. 2º=MODIFIED"], "Altera o art. 2º"),
        (("1,5%", "-1,5%"), ["Art. 2º=MODIFIED"], "Altera o art. 2º"),
        (
            ("Art. 3º", "Art. 2º-A. Cabe:\nI - recurso.\nArt. 3º"),
            ["Art. 2º-A=ADDED", "Art. 2º-A, I=ADDED"],
            "Inclui o art. 2º-A",
        ),
        (("§ 1º A multa dobra na reincidência.", ""), ["Art. 2º, § 1º=REMOVED"], "Suprime o art. 2º, § 1º"),
        (("§ 1º A", "~§ 1º A"), ["Art. 2º, § 1º=REVOKED"], "Revoga o art. 2º, § 1º"),
        (("A multa dobra na reincidência.", "Revogado."), ["Art. 2º, § 1º=REVOKED"], "Revoga o art. 2º, § 1º"),
        (
            ("reincidência.", "reincidência. (Revogado pela Lei nº 4)"),
            ["Art. 2º, § 1º=REVOKED"],
            "Revoga o art. 2º, § 1º",
        ),
        (("exercício.", "exercício. (Vide ADI 12)"), ["Art. 2º=ANNOTATED"], "Anota o art. 2º"),
        (("exercício.", "exercício.\n(Regulamento)"), ["Art. 2º=ANNOTATED"], "Anota o art. 2º"),
        (("Parágrafo único.", "§ 1º"), ["Art. 1º, § 1º=RENUMBERED"], "Renumera o art. 1º, § 1º"),
        (
            (FINE, "Art. 2º (Revogado pela Lei nº 4, de 2020)", "§ 1º A multa dobra na reincidência.", ""),
            ["Art. 2º=REVOKED", "Art. 2º, § 1º=REVOKED"],
            "Revoga o art. 2º",
        ),
        (
            ("Art. 3º", "Art. 4º", "Art. 2º", "Art. 2º Cabe recurso.\nArt. 3º"),
            ["Art. 2º=ADDED", "Art. 3º=RENUMBERED", "Art. 4º=RENUMBERED"],
            "Inclui o art. 2º; renumera os arts. 3º e 4º",
        ),
        (
            ("II - manter o cadastro", "II - ouvir o público;\nIII - manter um cadastro"),
            ["Art. 1º, II=ADDED", "Art. 1º, III=MODIFIED"],
            "Altera o art. 1º, III; inclui o art. 1º, II",
        ),
        (("Art. 3º", "CAPÍTULO II\nDO FIM\nArt. 3º"), ["Capítulo II=ADDED"], "Inclui o Capítulo II"),
    ],
)
def test_each_kind_of_change_is_named_and_summarised(replacements, expected, summary):
    assert named(LAW, amended(*replacements)) == expected
    assert compare(reading(LAW), reading(amended(*replacements))).summary == summary


def test_the_json_names_the_amending_act_and_both_wordings():
    new = "Art. 2º A multa é de 2%. (Redação dada pela Lei nº 15.001, de 2025) (Vide Lei nº 3)"
    answer = json.loads(json.dumps(compare(reading(LAW), reading(amended(FINE, f"~{FINE}\n{new}"))).as_json()))
    assert answer["changed"] is True
    assert answer["provisions"] == [
        {
            "path": "Art. 2º",
            "article": "2",
            "kind": "MODIFIED",
            "old": FINE,
            "new": new,
            "amended_by": "Lei nº 15.001, de 2025",
            "old_path": None,
        }
    ]


def test_an_older_note_is_not_taken_for_the_amending_act():
    old = "Art. 1º O prazo é de 5 dias. (Incluído pela Lei nº 2, de 2001)"
    assert compare(reading(old), reading(old.replace("5", "6"))).provisions[0].amended_by is None


@pytest.mark.parametrize("line", range(3))
def test_one_note_names_the_act_for_a_whole_new_paragraph(line):
    added = ["§ 2º São atenuantes:", "I - a confissão;", "II - o reparo."]
    added[line] += " (Parágrafo acrescido pela Lei nº 7, de 1/2/2003)"
    changes = compare(reading(LAW), reading(amended("Art. 3º", "\n".join([*added, "Art. 3º"])))).provisions
    assert [change.amended_by for change in changes] == ["Lei nº 7, de 1/2/2003"] * 3


def test_a_moved_article_is_reported():
    lines = LAW.strip().splitlines()
    difference = compare(reading(lines), reading([*lines[:4], lines[6], *lines[4:6]]))
    assert difference.summary == "Muda de lugar o art. 3º"


def test_wording_traded_between_articles_names_both():
    old, new = ["Art. 1º Pode.", "Art. 2º Não pode."], ["Art. 1º Não pode.", "Art. 2º Pode."]
    assert {change.article for change in compare(reading(old), reading(new)).provisions} == {"1", "2"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Art. 1o O prazo , de “dez” dias – úteis.", 'Art. 1º O prazo, de "dez" dias - úteis.'),
        ("Um aviso. Outro aviso.\nOutro aviso.", "Um aviso.\nOutro aviso.\nOutro aviso."),
        ("Nome: ________", "Nome:"),
    ],
)
def test_the_same_words_typed_or_paragraphed_otherwise_are_no_change(old, new):
    assert not compare(reading(old), reading(new)).changed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a | b c", "a b | c"),
        ("a | b\nc | d", "a | b c | d"),
        ("Valor 1 000", "Valor 100 0"),
        ("Itens 1, 5", "Itens 1,5"),
        ("se não", "senão"),
        ("x < 5", "x ≤ 5"),
        ("Primeiro.\nSegundo.", "Segundo.\nPrimeiro."),
        ("Aviso.", "Aviso.\nAviso."),
    ],
)
def test_small_differences_are_never_lost(old, new):
    assert named(old, new)


def test_spaces_and_hyphens_inside_the_words_of_a_pdf_are_no_change():
    old, new = (
        reading(text, file_format="pdf") for text in ("Os auto-falantes destesbens.", "Os autofalantes destes bens.")
    )
    assert not compare(old, new).changed


def test_a_change_amid_reflow_is_reported_alone():
    old = ["1.1 O agente informa o tipo e a data da obra.", "1.2 O prazo para o pedido é de dez dias úteis."]
    new = ["1.1 O agente informa o tipo", "e a data da obra.", "1.2 O prazo para o pedido", "é de doze dias úteis."]
    assert named(old, new) == ["1.2=MODIFIED"]


def test_a_renamed_heading_changes_nothing_under_it():
    assert named("#Prazos\nDez dias.", "#Prazos e multas\nDez dias.") == ["Prazos e multas=MODIFIED"]


def test_an_index_page_reports_its_entries():
    def index(*numbers):
        return reading([f"Edital {n} - aberto" for n in numbers], [Link(f"Edital {n}", f"/e{n}") for n in numbers])

    difference = compare(index(1, 2, 3), index(4, 1, 2))
    assert difference.summary == "Inclui 1 entrada: “Edital 4 - aberto”; remove 1 entrada: “Edital 3 - aberto”"
    assert [(link.old, link.new) for link in difference.links] == [("", "/e4"), ("/e3", "")]


def test_an_entry_that_takes_the_place_of_a_similar_one_is_still_an_entry():
    old, new = (reading([f"Edital nº {n} de 2025"], [Link(f"Edital nº {n} de 2025", f"/e{n}")]) for n in (1, 2))
    assert (
        compare(old, new).summary == "Inclui 1 entrada: “Edital nº 2 de 2025”; remove 1 entrada: “Edital nº 1 de 2025”"
    )


@pytest.mark.parametrize(
    ("old", "new", "summary"),
    [
        ([Link("Anexo I", "/rev1.pdf")], [Link("Anexo I", "/rev2.pdf")], "Troca o link “Anexo I”"),
        ([Link("", "/a.png", True)], [Link("", "/b.png", True)], "Troca 1 imagem"),
        ([Link("A", "/1"), Link("B", "/2")], [Link("A", "/2"), Link("B", "/1")], "Troca 2 links"),
        ([Link("Baixar", "/1"), Link("Baixar", "/2")], [Link("Baixar", "/2"), Link("Baixar", "/1")], "Troca 2 links"),
        ([Link("Anexo", "/1"), Link("I", "/1")], [Link("Anexo I", "/1")], "Sem mudanças"),
    ],
)
def test_link_and_image_targets_count(old, new, summary):
    assert compare(reading("Texto.", old), reading("Texto.", new)).summary == summary


def test_a_new_or_removed_document_is_reported_whole():
    new, removed = compare(None, reading(LAW)), compare(reading(LAW), None)
    assert (new.summary, removed.summary) == ("Documento novo, com 3 artigos", "Documento removido, com 3 artigos")
    assert [change.kind for change in new.provisions + removed.provisions] == ["ADDED"] * 7 + ["REMOVED"] * 7


def test_unreadable_files_are_compared_by_their_bytes():
    one, other = (Reading(unreadable="O PDF tem senha.", fingerprint=mark) for mark in "ab")
    assert not compare(one, one).changed
    for old in (one, reading(LAW)):
        difference = compare(old, other)
        assert (difference.changed, difference.provisions) == (True, ())
        assert "O PDF tem senha." in difference.summary


def test_a_sweeping_change_still_fits_one_line():
    old, new = ([line for _, line in invented_law(seed, 150)] for seed in (1, 2))
    summary = compare(reading(old), reading(new)).summary
    assert len(summary) <= 300
    assert summary.startswith("Altera os arts. ")


@pytest.mark.parametrize("row", ["Processo {0} | deferido | 10", "Processo deferido"])
def test_one_change_among_ten_thousand_similar_rows(row):
    old = [row.format(number) for number in range(10_000)]
    new = [*old[:7_000], old[7_000].replace("deferido", "indeferido"), *old[7_001:]]
    assert [(change.old, change.new) for change in compare(reading(old), reading(new)).provisions] == [
        (old[7_000], new[7_000])
    ]


def test_thousands_of_rows_all_changed_pair_up():
    old, new = ([f"Usina {number} | ativa | {year}" for number in range(3_000)] for year in ("ontem", "hoje"))
    assert [(change.old, change.new) for change in compare(reading(old), reading(new)).provisions] == list(
        zip(old, new, strict=True)
    )


@pytest.mark.parametrize("seed", range(4))
def test_editing_or_deleting_any_one_provision_reports_exactly_that_one(seed):
    paths, lines = zip(*invented_law(seed, 10), strict=True)
    for at, path in enumerate(paths):
        edited = f"{lines[at][:-1]} salvo exceção{lines[at][-1]}"
        assert named(lines, [*lines[:at], edited, *lines[at + 1 :]]) == [f"{path}=MODIFIED"]
        if not any(other.startswith(f"{path}, ") for other in paths):
            without = [*lines[:at], *lines[at + 1 :]]
            assert (named(lines, without), named(without, lines)) == ([f"{path}=REMOVED"], [f"{path}=ADDED"])


@pytest.mark.parametrize("seed", range(20))
def test_rewrapping_a_law_reports_nothing(seed):
    lines = [line for _, line in invented_law(seed)]
    width = random.Random(seed).randint(15, 200)
    assert not compare(reading(lines), reading(textwrap.wrap(" ".join(lines), width, break_on_hyphens=False))).changed


@pytest.mark.parametrize("seed", range(100))
def test_any_edit_of_the_words_is_a_change(seed):
    rng = random.Random(seed)
    old = [line for _, line in invented_law(seed, 3)] + ["#Avisos", "Um aviso.", "Outro aviso.", "Um aviso."]
    new = list(old)
    for _ in range(rng.randint(1, 3)):
        line = new.pop(rng.randrange(len(new)))
        for _ in range(rng.randint(0, 2)):
            new.insert(rng.randint(0, len(new)), line)
    assert compare(reading(old), reading(new)).changed == (old != new)


def marked_up(lines, seed):
    """The same paragraphs as another editor might save them."""
    rng = random.Random(seed)
    paragraph = rng.choice(["<p>{}</p>", "<div><span>{}</span></div>", "{}<br>", "<p align=justify>&nbsp;&nbsp;{}\n"])
    inline = ["{}"] * 5 + ["<b>{}</b>", "<font size=2>{}</font>", "{}\n", "<a name=x></a>{}", "{}<!-- -->"]
    body = "".join(
        paragraph.format(" ".join(rng.choice(inline).format(word) for word in line.split())) for line in lines
    )
    return read(f"<html><body>{body}</body></html>".encode(rng.choice(["utf-8", "windows-1252"])))


@pytest.mark.parametrize("seed", range(10))
def test_only_an_edit_shows_through_new_markup(seed):
    paths, lines = zip(*invented_law(seed), strict=True)
    assert not compare(marked_up(lines, seed), marked_up(lines, seed + 100)).changed
    edited = [*lines[:9], f"{lines[9][:-1]} salvo exceção{lines[9][-1]}", *lines[10:]]
    changes = compare(marked_up(lines, seed), marked_up(edited, seed + 100)).provisions
    assert [change.path for change in changes] == [paths[9]]


def test_a_bar_typed_in_a_paragraph_does_not_make_its_reflow_a_change():
    assert not named("Sede | Rua das Flores, 10, ao lado do fórum", "Sede | Rua das Flores, 10,\nao lado do fórum")


def test_the_amending_act_is_named_when_its_number_is_run_on():
    old = "Art. 1º O prazo é de 5 dias."
    new = "Art. 1º O prazo é de 6 dias. (Redação dada pela Leinº 15.272, de 2025)"
    assert compare(reading(old), reading(new)).provisions[0].amended_by == "Lei nº 15.272, de 2025"
