"""What a file shows beside its content is recorded as a minor change."""

import io
import zipfile

import pytest
import xlwt

from ingestion.diff import compare
from ingestion.reading import read
from tests.ingestion.reading.files.builders import WORD, column, docx, pdf, relationships, shown, typeset, xlsx, zipped

ARTICLES = [f"Art. {number}. " + "O agente envia os dados no prazo fixado. " * 4 for number in range(10, 50)]


def with_members(data, members):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return zipped({name: archive.read(name) for name in archive.namelist()} | members)


def word(header):
    paragraph = "<w:p><w:r><w:t>{}</w:t></w:r></w:p>"
    parts = {
        "word/_rels/document.xml.rels": relationships(("header", "header1.xml")),
        "word/header1.xml": f"<w:hdr {WORD}>{paragraph.format(header)}</w:hdr>",
    }
    return with_members(docx(paragraph.format("O prazo é de dez dias.")), parts)


def xls(*cells):
    book, saved = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Taxas")
    for at, (value, style) in enumerate(cells):
        write = sheet.write_rich_text if isinstance(value, list) else sheet.write
        write(2, at + 1, value, xlwt.easyxf(style))
    book.save(saved)
    return saved.getvalue()


FILES = {
    "pdf header": lambda mark: typeset(ARTICLES, header=f"Submódulo 4.5 - {mark}"),
    "pdf picture": lambda mark: pdf(
        column(["O valor é dado pela fórmula a seguir."]) + "q 90 0 0 20 60 600 cm /P Do Q",
        picture=(len(mark), 1, mark.encode()),
    ),
    "docx header": word,
    "rtf header": lambda mark: rb"{\rtf1{\header %b}O prazo.\par}" % mark.encode(),
    "rtf picture": lambda mark: rb"{\rtf1{\*\shppict{\pict %b}}O prazo.\par}" % mark.encode().hex().encode(),
    "xlsx object": lambda mark: with_members(xlsx("A", "<row><c><v>1</v></c></row>"), {"xl/embeddings/a.bin": mark}),
    "xls colour": lambda mark: xls(("Taxa", f"font: colour {'red' if mark == 'Minuta' else 'green'}")),
    "zip member": lambda mark: zipped({"a.docx": word(mark)}),
}


@pytest.mark.parametrize("kind", FILES)
def test_an_edit_beside_the_content_is_a_minor_change(kind):
    found = compare(*(read(FILES[kind](mark)) for mark in ("Minuta", "Vigente")))
    assert (found.changed, len(found.aside)) == (False, 1)


def test_other_page_breaks_and_a_print_stamp_are_no_minor_change():
    assert not compare(read(typeset(ARTICLES)), read(typeset(ARTICLES, height=25))).aside
    assert not compare(*(read(word(f"Gerado em 02/01/2026 {hour}:00:05")) for hour in (10, 11))).aside


def test_struck_cells_and_words_of_an_xls_are_not_in_force():
    assert shown(xls(("Vistoria", ""), (7.5, "font: struck_out on"))) == ["#Taxas", "~| 7.5", "Vistoria"]
    partly = ["Prazo ", ("dez", xlwt.easyfont("struck_out on"))]
    assert shown(xls((partly, ""))) == ["#Taxas", "~dez", "Prazo"]
