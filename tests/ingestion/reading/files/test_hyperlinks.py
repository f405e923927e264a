import io
import zipfile
from html import escape

import pytest

from ingestion.diff import compare
from ingestion.reading import read
from tests.ingestion.reading.files.builders import OFFICE, WORD, open_document, pdf, relationships, text, xlsx, zipped


def in_docx(*targets):
    document = f"<w:document {WORD}><w:body><w:p><w:r><w:t>Veja o anexo.</w:t></w:r></w:p></w:body></w:document>"
    links = relationships(*(("hyperlink", target) for target in targets))
    return zipped(
        {"[Content_Types].xml": "<Types/>", "word/document.xml": document, "word/_rels/document.xml.rels": links}
    )


def in_odt(*targets):
    links = "".join(f'<text:a xmlns:xlink="urn:xlink" xlink:href="{target}"/>' for target in targets)
    return open_document("text", f"<text:p>Veja o anexo.{links}</text:p>")


def in_pdf(*targets):
    links = " ".join(f"<</Subtype/Link/Rect[60 700 90 710]/A<</S/URI/URI({target})>>>>" for target in targets)
    return pdf(text(60, 700, "Veja o anexo."), page_extras=f"/Annots[{links}]")


def in_rtf(*targets):
    code = "".join(rf'{{\*\fldinst{{HYPERLINK "{target}"}}}}' for target in targets)
    return rf"{{\rtf1\ansi Veja o {{\field{code}{{\fldrslt anexo}}}}.}}".encode()


def in_pptx(*targets):
    order = '<sldIdLst><sldId r:id="r0"/></sldIdLst>'
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "ppt/presentation.xml": f'<presentation xmlns:r="{OFFICE}">{order}</presentation>',
            "ppt/_rels/presentation.xml.rels": relationships(("slide", "slides/a.xml")),
            "ppt/slides/a.xml": "<sld><p><r><t>Veja o anexo.</t></r></p></sld>",
            "ppt/slides/_rels/a.xml.rels": relationships(*(("hyperlink", target) for target in targets)),
        }
    )


def in_a_formula(*targets):
    formula = "".join(f'<f>HYPERLINK("{target}","Anexo")</f>' for target in targets)
    return xlsx("Atos", f'<row r="1"><c r="A1" t="str">{formula}<v>Anexo</v></c></row>')


def in_xlsx(*targets):
    data = io.BytesIO(in_a_formula())
    with zipfile.ZipFile(data, "a") as archive:
        links = relationships(*(("hyperlink", target) for target in targets))
        archive.writestr("xl/worksheets/_rels/sheet1.xml.rels", links)
    return data.getvalue()


def ods_cell(attributes, inside):
    words = f"<text:p>Anexo{inside}</text:p>"
    cell = f'<table:table-cell office:value-type="string" {attributes}>{words}</table:table-cell>'
    row = f"<table:table-row>{cell}</table:table-row>"
    return open_document("spreadsheet", f'<table:table table:name="Atos">{row}</table:table>')


def in_ods(*targets):
    return ods_cell("", "".join(f'<text:a xmlns:xlink="urn:xlink" xlink:href="{each}"></text:a>' for each in targets))


def in_an_ods_formula(*targets):
    formulas = (escape(f'of:=HYPERLINK("{target}";"Anexo")') for target in targets)
    return ods_cell("".join(f'table:formula="{formula}"' for formula in formulas), "")


@pytest.mark.parametrize(
    "build", [in_docx, in_odt, in_pdf, in_rtf, in_pptx, in_xlsx, in_a_formula, in_ods, in_an_ods_formula]
)
def test_a_hyperlink_counts_when_it_points_elsewhere_but_not_when_a_new_copy_loses_it(build):
    old, new = "https://portal.example/a1.pdf", "https://portal.example/a2.pdf"
    before = read(build(old))
    assert [(link.old, link.new) for link in compare(before, read(build(new))).links] == [(old, new)]
    assert not compare(before, read(build())).changed


def test_a_file_moved_to_another_folder_is_paired_by_its_name():
    old, moved, added = (f"https://portal.example/{path}.pdf" for path in ("2025/tabela", "2026/tabela", "2026/anexo"))
    links = compare(read(in_docx(old)), read(in_docx(added, moved))).links
    assert [(link.old, link.new) for link in links] == [(old, moved)]
