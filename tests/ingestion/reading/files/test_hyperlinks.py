import pytest

from ingestion.diff import compare
from ingestion.reading import read
from tests.ingestion.reading.files.builders import WORD, open_document, pdf, relationships, text, zipped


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


@pytest.mark.parametrize("build", [in_docx, in_odt, in_pdf])
def test_a_hyperlink_counts_when_it_points_elsewhere_but_not_when_a_new_copy_loses_it(build):
    old, new = "https://portal.example/a1.pdf", "https://portal.example/a2.pdf"
    before = read(build(old))
    assert [(link.old, link.new) for link in compare(before, read(build(new))).links] == [(old, new)]
    assert not compare(before, read(build())).changed


def test_a_file_moved_to_another_folder_is_paired_by_its_name():
    old, moved, added = (f"https://portal.example/{path}.pdf" for path in ("2025/tabela", "2026/tabela", "2026/anexo"))
    links = compare(read(in_docx(old)), read(in_docx(added, moved))).links
    assert [(link.old, link.new) for link in links] == [(old, moved)]
