import csv
import io
from contextlib import suppress
from datetime import time
from xml.sax.saxutils import escape

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.importing.sheets.columns import COLUMNS, read_cell
from monitor.importing.sheets.grid import MAX_FILE_BYTES
from monitor.importing.sheets.tables import read_table
from tests.ingestion.reading.files.builders import OFFICE, relationships, zipped

A, B = "http://127.0.0.1:9/ação?a=1,2", "http://127.0.0.1:9/b;jsessionid=3"
ROWS = [["URL", "Nome", "Contexto", "Máximo de páginas"], [A, 'Lei "nova"; anexos', "Saúde", "25"], [B, "", "Água", ""]]
READ = [
    {"url": A, "name": 'Lei "nova"; anexos', "context": "Saúde", "max_pages": 25},
    {"url": B, "context": "Água"},
]
seeded = settings(max_examples=200, derandomize=True, deadline=None)


def written(rows=ROWS, delimiter=";"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def values(data):
    entries = read_table(data.encode() if isinstance(data, str) else data, 100).entries
    return [entry.fault or {name: read_cell(name, text) for name, text in entry.cells.items()} for entry in entries]


def sheet(rows, after=""):
    """A cell that starts with "<" is taken as its XML."""

    def cell(text):
        return text if text.startswith("<") else f'<c t="inlineStr"><is><t>{escape(text)}</t></is></c>'

    body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    return f'<worksheet xmlns:r="{OFFICE}"><sheetData>{body}</sheetData>{after}</worksheet>'


def workbook(*sheets, hidden=(), links=(), **parts):
    numbers = range(len(sheets))
    tabs = (f'<sheet name="Aba{n}" r:id="r{n}" state="{"hidden" if n in hidden else "visible"}"/>' for n in numbers)
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook xmlns:r="{OFFICE}"><sheets>{"".join(tabs)}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relationships(*(("worksheet", f"worksheets/{n}.xml") for n in numbers)),
            "xl/worksheets/_rels/0.xml.rels": relationships(*(("hyperlink", link) for link in links)),
            **{f"xl/worksheets/{n}.xml": xml for n, xml in enumerate(sheets)},
            **{f"xl/{name}.xml": xml for name, xml in parts.items()},
        }
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "windows-1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("delimiter", ";,\t|")
def test_every_delimiter_and_encoding_reads_the_same(delimiter, encoding):
    assert values(written(delimiter=delimiter).encode(encoding)) == READ


UNTIDY = {
    "title": [["Fontes, 2026"], ["Contexto", "vários"], [], *ROWS],
    "blank rows": [ROWS[0], ["", ""], ROWS[1], [], ["-", "n/a"], ROWS[2], [" "]],
    "margins": [["", *row, "", ""] for row in ROWS],
    "english": [["url", "NAME", " Context* ", "max_pages (optional)"], *ROWS[1:]],
    "addresses under another heading": [["Fonte", *ROWS[0][1:]], *ROWS[1:]],
    "joined files": [*ROWS[:2], ROWS[0], ROWS[2]],
    "total": [*ROWS, ["Total", "", "", "25"]],
    "decimal": [ROWS[0], [*ROWS[1][:3], "25.0"], ROWS[2]],
}


@pytest.mark.parametrize("rows", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_table_reads_as_a_clean_one(rows):
    assert values(written(rows)) == values(workbook(sheet(rows))) == READ


@pytest.mark.parametrize("text", [f"{A}\n{B}", f'URL\r"{A}"\r\r{B};\r', f"Leis\n# velhas\n\u200b{A} \n\n{B}\n"])
def test_a_list_keeps_the_commas_and_semicolons_of_its_addresses(text):
    assert values(text) == [{"url": A}, {"url": B}]


def test_whatever_is_left_out_is_told():
    table = read_table(
        workbook(sheet([[A], ["URL", "Dono"], [B, "x"]]), sheet([["Leia"]]), sheet([[A]]), hidden=[2]), 9
    )
    assert [(entry.sheet, entry.line) for entry in table.entries] == [("Aba0", 3)]
    assert all(part in note for part, note in zip(["Dono", "linha 1", "Aba1", "oculta"], table.notes, strict=True))


def test_hyperlinks_merged_cells_and_typed_values_read_as_they_are_shown():
    formula = f'<c t="str"><f>HYPERLINK("{B}","Outra")</f><v>Outra</v></c>'
    rows = [
        ["Nome", "Contexto", "Ativo", "Páginas"],
        ["Lei", "Saúde", '<c t="b"><v>0</v></c>', "<c><v>25</v></c>"],
        [formula],
    ]
    after = '<mergeCells><mergeCell ref="B2:B3"/></mergeCells><hyperlinks><hyperlink ref="A2" r:id="r0"/></hyperlinks>'
    assert values(workbook(sheet(rows, after), links=[A])) == [
        {"url": A, "name": "Lei", "context": "Saúde", "enabled": False, "max_pages": 25},
        {"url": B, "name": "Outra", "context": "Saúde"},
    ]


def test_a_failed_formula_is_not_an_empty_cell():
    with pytest.raises(ValueError, match="fórmula"):
        values(workbook(sheet([["URL", "Contexto"], [A, '<c t="e"><v>#N/A</v></c>']])))


def test_a_row_that_could_mean_two_things_is_at_fault():
    stale = workbook(sheet([["URL"], [A]], '<hyperlinks><hyperlink ref="A2" r:id="r0"/></hyperlinks>'), links=[B])
    assert "outro endereço" in values(stale)[0]
    assert "mais células" in values(f"URL,Contexto\n{A},Saúde")[0]
    assert "só o endereço" in values(f"{A}/Lei de tarifas.pdf")[0]
    assert "só o endereço" in values(f"{A};Saúde")[0]


REFUSED = {
    "nenhuma fonte": b"URL;Nome\n",
    "Falta o cabeçalho": f"{A};Saúde\n{A};Água\n".encode(),
    "mais de uma coluna": f"URL;Link\n{A};{A}".encode(),
    "linha 2 tem aspas": f'URL;Nome\n{A};"Lei\n{A};Outra\n'.encode(),
    "Formato não aceito": b"%PDF-1.7\n",
    "limite de 100 fontes": b"http://127.0.0.1:9/\n" * 101,
    "limite de 16 MiB": b"\n" * (MAX_FILE_BYTES + 1),
    "células": workbook(sheet([["URL"], ['<c r="CU1000000"><v>1</v></c>']])),
    "danificado": workbook("<worksheet>"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_used_is_refused_by_its_cause(cause):
    with pytest.raises(ValidationError, match=cause):
        read_table(REFUSED[cause], 100)


def test_a_false_count_of_shared_strings_costs_nothing():
    strings = f'<sst count="99999999999" uniqueCount="99999999999"><si><t>{A}</t></si></sst>'
    assert values(workbook(sheet([['<c t="s"><v>0</v></c>']]), sharedStrings=strings)) == [{"url": A}]


@pytest.mark.parametrize(
    ("column", "texts", "value"),
    [
        ("max_pages", ["25", "25,00", "2.5E+01", "２５"], 25),
        ("enabled", ["NÃO", "nao", "FALSE", "0.0"], False),
        ("strategy", ["baixar arquivos", "Download files", "DOWNLOAD_FILES"], "DOWNLOAD_FILES"),
        ("change_policy", ["Apenas notificar", "notify only"], "APENAS_NOTIFICAR"),
        ("cron", ["Diário às 06:00", "diaria", "Daily", "0 0 6 * * *"], "0 0 6 * * *"),
        ("reconciliation_cron", ["Só a pedido", "never"], ""),
        ("window_start", ["22:30", "22h30", "22:30:00", "10:30 PM"], time(22, 30)),
    ],
)
def test_a_value_may_be_spelled_many_ways(column, texts, value):
    assert {read_cell(column, text) for text in texts} == {value}


@pytest.mark.parametrize(
    ("column", "text"),
    [
        *(("max_pages", text) for text in ("1.000", "1,000", "2.5", "inf", "-1")),
        *(("window_end", text) for text in ("24:00", "6", "13:00 pm")),
        *(("enabled", "talvez"), ("options", "[]"), ("url", f"{A} {B}"), ("name", "a\0")),
    ],
)
def test_a_doubtful_value_is_never_guessed(column, text):
    with pytest.raises(ValueError, match=r"\.$"):
        read_cell(column, text)


PIECES = [*';,\t|"\n\r\0 #=', "URL", "Contexto", "Nome", "Páginas", A, B, "25", "\ufeff", "www.", "-"]


@seeded
@given(st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode) | st.binary(), st.sampled_from(COLUMNS))
def test_any_bytes_are_read_or_refused(data, column):
    try:
        entries = read_table(data, 100).entries
    except ValidationError:
        return
    for text in (text for entry in entries for text in entry.cells.values()):
        assert text == text.strip() != ""
        with suppress(ValueError):
            assert "\0" not in str(read_cell(column, text))


@seeded
@given(st.data())
def test_a_corrupted_workbook_is_read_or_refused(data):
    xml = sheet(ROWS, '<mergeCells><mergeCell ref="C2:C3"/></mergeCells>')
    at = data.draw(st.integers(0, len(xml)))
    junk = data.draw(st.sampled_from(["", "<", "9999999", ' r="XFD1048576"', ' r="0"', "</row><row>", ' t="s"']))
    try:
        outcome = read_table(workbook(xml[:at] + junk + xml[at + data.draw(st.integers(0, 9)) :]), 100).entries
    except ValidationError as error:
        outcome = error.messages
    assert 1 <= len(outcome) <= len(ROWS)
