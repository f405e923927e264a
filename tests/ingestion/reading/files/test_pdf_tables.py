"""However a table is drawn, each of its rows reads as one line."""

import re
import textwrap
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingestion.reading.files.builders import column, pdf, rule, shown, table, text

HEADING = ["Atividade", "Responsável", "Prazo"]
ROWS = [
    ["Envio das ofertas semanais de preço ao operador", "Agentes de geração", "Até as 16h do dia anterior"],
    ["Análise", "ONS", "Até as 10h"],
    ["Consolidação da previsão de carga", "ONS", "30 dias"],
    ["Divulgação", "Agentes de transmissão e de distribuição", "Semanal"],
    ["Recurso contra a decisão", "", "5 dias"],
]
BEFORE, AFTER = "1. Os prazos são os do quadro abaixo, em dias úteis, contados do aviso:", "2. Revogam-se os outros."
STEP = 170


def drawn_row(cells, y, style, is_centred, by_line, width):
    wrapped = [textwrap.wrap(cell, width) for cell in cells]
    tallest = max(map(len, wrapped))
    height = 12 * tallest + 8
    pieces, drawn = [], ""
    for number, lines in enumerate(wrapped):
        x = 40 + STEP * number
        top = y - 13 - 6 * (tallest - len(lines)) * is_centred
        pieces += [(top - 12 * at, x + 4 + 3 * (width - len(line)) * is_centred, line) for at, line in enumerate(lines)]
        drawn += {
            "grid": f"0.5 w {x} {y - height} {STEP} {height} re S\n",
            "rows": rule(x, y - height, x + STEP, y - height),
            "inner": rule(x, y, x + STEP, y)
            + rule(x, y - height, x + STEP, y - height)
            + rule(x, y, x, y - height) * bool(number),
            "shades": f"q 0.8 g {x} {y - height} {STEP} {height} re f Q\n",
            "white": f"q 0.8 g 1 G 2 w {x} {y - height} {STEP} {height} re B Q\n",
            "none": "",
        }[style]
    if by_line and not is_centred:
        pieces.sort(key=lambda piece: -piece[0])
    return drawn + "".join(text(x, top, line) for top, x, line in pieces), height


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    rows=st.permutations(ROWS),
    style=st.sampled_from(["grid", "rows", "inner", "shades", "white", "none"]),
    is_centred=st.booleans(),
    by_line=st.booleans(),
    width=st.integers(14, 24),
    page_break=st.integers(1, 6),
    repeats_heading=st.booleans(),
)
def test_rows_survive_any_drawing(rows, style, is_centred, by_line, width, page_break, repeats_heading):
    pages, y = [text(40, 520, BEFORE)], 500
    for number, cells in enumerate([HEADING, *rows]):
        if number == page_break:
            pages.append("")
            y = 780
        for row in [HEADING] * (number == page_break and repeats_heading) + [cells]:
            drawn, height = drawn_row(row, y, style, is_centred, by_line, width)
            pages[-1] += drawn
            y -= height
    pages[-1] += text(40, y - 30, AFTER)
    lines = [" ".join(" | ".join(row).split()) for row in [HEADING, *rows]]
    assert shown(pdf(*pages)) == [BEFORE, *lines, AFTER]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 11), st.integers(0, 4)),
        min_size=1,
        max_size=25,
        unique_by=lambda p: p[:2],
    ),
    st.booleans(),
)
def test_no_word_is_lost_or_doubled_wherever_it_lies(places, in_order):
    places = sorted(places, key=lambda place: (place[1], place[0])) if in_order else places
    words = [
        ["Prazo{}", "de{}", "{}.", "{}", "a) b{}"][kind].format(100 + at) for at, (_, _, kind) in enumerate(places)
    ]
    page = "".join(text(60 + 90 * x, 600 - 12 * y, word) for (x, y, _), word in zip(places, words, strict=True))
    assert Counter(re.findall(r"\d+", " ".join(shown(pdf(page))))) == Counter(re.findall(r"\d+", " ".join(words)))


def test_an_unruled_row_cut_by_the_page_is_mended():
    first = (
        text(60, 200, "Vistoria")
        + text(260, 200, "10 dias")
        + text(60, 180, "Ligação de unidade")
        + text(260, 180, "15 dias")
    )
    second = text(60, 780, "em área rural") + text(60, 760, "Corte") + text(260, 760, "2 dias")
    assert shown(pdf(first, second)) == [
        "Vistoria | 10 dias",
        "Ligação de unidade em área rural | 15 dias",
        "Corte | 2 dias",
    ]


@pytest.mark.parametrize("walls", [False, True])
def test_columns_with_nothing_between_their_rows(walls):
    names, values = ["Vistoria", "Aferição", "Religação"], ["7,65", "9,86", "8,74"]
    page = table([[names, values]]) if walls else column(names) + column(values, x=260)
    assert shown(pdf(page)) == ["Vistoria | 7,65", "Aferição | 9,86", "Religação | 8,74"]


def test_a_merged_cell_names_each_row_that_it_spans():
    page = "0.5 w 60 660 100 40 re S\n" + text(64, 677, "Azul")
    for y, cells in ((680, ("Ponta", "149")), (660, ("Fora", "53"))):
        for x, cell in zip((160, 260), cells, strict=True):
            page += f"{x} {y} 100 20 re S\n" + text(x + 4, y + 7, cell)
    assert shown(pdf(page)) == ["Azul | Ponta | 149", "Azul | Fora | 53"]


@pytest.mark.parametrize(
    "labels", [("a)", "b)"), ("1.1.", "1.2."), ("I -", "II -"), ("Art. 1º", "Art. 2º"), ("1", "2")]
)
def test_hanging_labels_make_no_table(labels):
    page = "".join(
        text(60, y, label) + text(140, y, "O prazo é de dez dias.") for y, label in zip((700, 680), labels, strict=True)
    )
    assert shown(pdf(page)) == [f"{label} O prazo é de dez dias." for label in labels]


def test_a_white_line_strikes_nothing():
    assert shown(pdf(text(60, 700, "Em vigor.") + "1 G " + rule(60, 703, 115, 703))) == ["Em vigor."]


def test_the_deadlines_of_a_real_submodule(shared):
    lines = shown((shared / "corpus/pdf/ons-submodulo_4.5_PDO_resp.pdf").read_bytes())
    start = lines.index("Atividade | Responsável | Prazo | Periodicidade") + 1
    rows = [line.split(" | ") for line in lines[start : start + 15]]
    assert [(row[0], len(row)) for row in rows] == [(str(number), 5) for number in range(1, 16)]
    assert rows[6][2:] == ["ONS", "Até às 12h30min", "Diária"]


def test_the_stretched_lines_of_a_narrow_column_make_no_table():
    lines = [
        "O agente pede por escrito a",
        "transferência   de   titulo",
        "ao operador, que a concede,",
        "observadas    as    normas,",
    ]
    lines += ["no prazo de dez dias uteis,", "e sem custo."]
    assert shown(pdf(column(lines))) == [" ".join(" ".join(lines).split())]
