"""Strike-through in spreadsheets."""

import io
import zipfile

from tests.ingestion.reading.files.builders import open_document, shown, xlsx, zipped

STYLES = (
    "<styleSheet><fonts><font><strike val='0'/></font><font><strike/></font></fonts>"
    "<cellXfs><xf fontId='0'/><xf fontId='1'/></cellXfs></styleSheet>"
)
STRINGS = "<sst><si><t>Vistoria</t></si><si><r><t>Prazo </t></r><r><rPr><strike/></rPr><t>dez</t></r></si></sst>"


def workbook(rows):
    with zipfile.ZipFile(io.BytesIO(xlsx("Taxas", rows))) as plain:
        members = {name: plain.read(name) for name in plain.namelist()}
    return zipped(members | {"xl/styles.xml": STYLES, "xl/sharedStrings.xml": STRINGS})


def test_struck_cells_and_words_of_an_xlsx_are_not_in_force():
    rows = (
        "<row r='3'><c r='B3' t='s'><v>0</v></c><c r='C3' s='1'><v>7.5</v></c></row>"
        "<row r='4'><c r='B4' t='s' s='1'><v>0</v></c><c s='1'><v>9</v></c><c r='Z4' s='1'/></row>"
        "<row r='5'><c r='B5' t='s'><v>1</v></c></row>"
    )
    assert shown(workbook(rows)) == ["#Taxas", "~| 7.5", "Vistoria", "~Vistoria | 9", "~dez", "Prazo"]


def test_an_inline_string_is_struck_with_no_styles():
    cell = "<c t='inlineStr'><is><r><rPr><strike/></rPr><t>Isento</t></r></is></c>"
    assert shown(xlsx("Taxas", f"<row>{cell}</row>")) == ["#Taxas", "~Isento"]


def test_an_ods_is_struck_by_cell_column_and_span():
    def cell(words, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{words}</text:p></table:table-cell>'

    styles = (
        '<style:style style:name="s"><style:text-properties style:text-line-through-style="solid"/></style:style>'
        '<style:style style:name="child" style:parent-style-name="s"/><style:style style:name="plain"/>'
    )
    body = (
        '<table:table table:name="Taxas"><table:table-column/><table:table-column table:default-cell-style-name="s"/>'
        f"""<table:table-row>{cell("A", 'table:number-columns-repeated="2"')}</table:table-row>"""
        f"""<table:table-row table:number-rows-repeated="2">{cell("B", 'table:style-name="child"')}</table:table-row>"""
        f"""<table:table-row>{cell('C <text:span text:style-name="s">velho</text:span>')}"""
        f"""{cell("D", 'table:style-name="plain"')}</table:table-row></table:table>"""
    )
    assert shown(open_document("spreadsheet", body, styles)) == ["#Taxas", "~| A", "A", "~B", "~B", "~velho", "C | D"]
