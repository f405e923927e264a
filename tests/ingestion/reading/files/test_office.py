import shutil

import pytest

from ingestion.reading.files import read_file
from ingestion.reading.files.sniffing import OLE
from ingestion.reading.model import UnreadableError
from tests.ingestion.reading.files.builders import OFFICE, docx, open_document, relationships, shown, xlsx, zipped


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def item(level, text, list_id=1, properties=""):
    return paragraph(
        run(text, properties), properties=f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    )


NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for level, (style, label) in enumerate([("ordinal", "Art. %1"), ("upperRoman", "%2 -"), ("lowerLetter", "%3)")])
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
)


def test_word_numbering_is_counted_restarted_and_inherited_from_styles():
    styles = (
        '<w:style w:styleId="Base"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
        '<w:style w:styleId="Artigo"><w:basedOn w:val="Base"/></w:style>'
        '<w:style w:styleId="T2"><w:name w:val="heading 2"/><w:basedOn w:val="T2"/></w:style>'
    )
    body = paragraph(run("Regras"), properties='<w:pStyle w:val="T2"/>')
    body += item(0, "Um") + item(1, "dois") + item(2, "três") + item(1, "quatro", properties="<w:strike/>")
    body += paragraph(run("Cinco"), properties='<w:pStyle w:val="Artigo"/>') + item(1, "seis") + item(0, "Sete", 2)
    assert shown(docx(body, numbering=NUMBERING, styles=styles)) == [
        *("##Regras", "Art. 1º Um", "I - dois", "a) três", "~II - quatro", "Art. 2º Cinco", "I - seis", "Art. 7º Sete")
    ]


def test_word_strikes_and_tracked_deletions_are_not_in_force():
    tracked = f"<w:del><w:r><w:delText>dez</w:delText></w:r></w:del><w:ins>{run('vinte')}</w:ins>"
    body = paragraph(
        run("§ 1"), run("º", "<w:strike/>"), run(" Prazo de "), tracked, run(" dias", '<w:strike w:val="0"/>')
    )
    assert shown(docx(body)) == ["~dez", "§ 1º Prazo de vinte dias"]


def test_word_tables_boxes_and_notes_count_once():
    box = f"<w:txbxContent>{paragraph(run('Na caixa'))}</w:txbxContent>"
    drawing = f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
    drawing += f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
    cells = "".join(f"<w:tc>{paragraph(run(text))}</w:tc>" for text in ("Tarifa", "", "1,25"))
    body = paragraph(run("Texto"), drawing) + f"<w:sdt><w:tbl><w:tr>{cells}</w:tr></w:tbl></w:sdt>"
    notes = f"<w:footnote>{paragraph(run('Ao pé'))}</w:footnote>"
    assert shown(docx(body, footnotes=notes)) == ["Texto", "Na caixa", "Tarifa | | 1,25", "#Notas", "Ao pé"]


def test_a_document_of_pictures_alone_is_not_read_as_empty():
    with pytest.raises(UnreadableError, match="não contém texto"):
        shown(docx(paragraph("<w:r><w:drawing/></w:r>")))


def test_a_manual_line_break_splits_only_before_a_provision():
    body = paragraph(
        run("Art. 1º Vale o"), "<w:r><w:br/></w:r>", run("prazo:"), "<w:r><w:br/></w:r>", run("I - geral.")
    )
    assert shown(docx(body)) == ["Art. 1º Vale o prazo:", "I - geral."]


def test_open_document_text():
    styles = (
        '<style:style style:name="S"><style:text-properties style:text-line-through-style="solid"/></style:style>'
        '<text:list-style style:name="L">'
        '<text:list-level-style-number text:level="1" style:num-prefix="Art. "'
        ' style:num-suffix="º" style:num-format="1"/>'
        '<text:list-level-style-number text:level="2" style:num-suffix=" -" style:num-format="I"/></text:list-style>'
    )
    body = """<text:tracked-changes><text:changed-region text:id="c"><text:deletion><office:change-info>
        <text:p>comentário</text:p></office:change-info><text:p>apagado</text:p></text:deletion></text:changed-region>
        </text:tracked-changes><text:h text:outline-level="2">Regras</text:h>
        <text:list text:style-name="L"><text:list-item><text:p>Prazo<text:s/>de
        <text:span text:style-name="S">dez</text:span> vinte<text:note><text:note-citation>1</text:note-citation>
        <text:note-body><text:p>Ao pé</text:p></text:note-body></text:note></text:p>
        <text:list><text:list-item><text:p>geral<text:change text:change-id="c"/></text:p></text:list-item></text:list>
        </text:list-item></text:list>
        <text:p><draw:frame><draw:text-box><text:p>Na caixa</text:p></draw:text-box></draw:frame></text:p>
        <text:list text:style-name="L" text:continue-numbering="true"><text:list-item><text:p>Fim</text:p>
        </text:list-item></text:list>"""
    assert shown(open_document("text", body, styles)) == [
        *("##Regras", "~dez", "Art. 1º Prazo de vinte", "~apagado", "I - geral", "Na caixa", "Art. 2º Fim"),
        *("#Notas", "Ao pé"),
    ]


def test_a_sheet_reads_the_same_as_xlsx_and_ods():
    excel = '<row r="1"><c r="A1" t="inlineStr"><is><t>B1</t></is></c><c r="C1"><v>0.30000000000000004</v></c></row>'
    calc = (
        '<table:table table:name="Tarifas"><table:table-row>'
        '<table:table-cell office:value-type="string"><text:p>B1</text:p></table:table-cell><table:table-cell/>'
        '<table:table-cell office:value-type="float" office:value="0.3"/></table:table-row></table:table>'
    )
    assert shown(xlsx("Tarifas", excel)) == shown(open_document("spreadsheet", calc)) == ["#Tarifas", "B1 | | 0.3"]


def test_slides_come_in_show_order_under_their_titles():
    def shape(role, text):
        return f'<sp><nvSpPr><nvPr><ph type="{role}"/></nvPr></nvSpPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>'

    order = '<sldIdLst><sldId id="9" r:id="r1"/><sldId id="8" r:id="r0"/></sldIdLst>'
    members = {
        "[Content_Types].xml": "<Types/>",
        "ppt/presentation.xml": f'<presentation xmlns:r="{OFFICE}">{order}</presentation>',
        "ppt/_rels/presentation.xml.rels": relationships(("slide", "slides/a.xml"), ("slide", "/ppt/slides/b.xml")),
        "ppt/slides/a.xml": f"<sld>{shape('title', 'Fim')}</sld>",
        "ppt/slides/b.xml": f"<sld>{shape('body', 'Corpo')}{shape('title', 'Início')}{shape('sldNum', '1')}</sld>",
    }
    assert shown(zipped(members)) == ["#Início", "Corpo", "#Fim"]


def test_rich_text():
    data = (
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\*\generator X;}{\header P\'e1gina 1\par}"
        rb"\pard\outlinelevel0 Se\'e7\u227?o\par\pard{\listtext Art. 1\'ba\tab}Prazo de {\strike dez} vinte"
        rb"{\*\footnote\pard Ao p\'e9} dias\par{\pict\bin2 }{}\trowd\intbl Tarifa\cell 1,25\cell\row\pard Fim}"
    )
    assert shown(data) == ["#Seção", "~dez", "Art. 1º Prazo de vinte dias", "Tarifa | 1,25", "Fim", "#Notas", "Ao pé"]
    with pytest.raises(UnreadableError, match="incompleto"):
        shown(data[:-5])


@pytest.mark.parametrize(
    "data",
    [
        OLE.ljust(512, b"\0") + "EncryptedPackage\0".encode("utf-16-le"),
        open_document("text", "", manifest="<encryption-data/>"),
    ],
    ids=["office", "open document"],
)
def test_a_password_is_named_as_the_cause(data):
    with pytest.raises(UnreadableError, match="senha"):
        shown(data)


def test_a_legacy_document_without_the_converter_says_what_is_missing(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnreadableError, match="instalar o programa catdoc"):
        read_file(OLE, "doc")


@pytest.mark.skipif(not shutil.which("catdoc"), reason="catdoc is not installed")
def test_a_broken_legacy_document_is_not_read_as_empty():
    with pytest.raises(UnreadableError, match="danificado"):
        read_file(OLE + bytes(600), "doc")
