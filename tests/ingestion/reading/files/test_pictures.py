"""A picture in an office file is compared by its bytes."""

import io
import zipfile

import pytest

from ingestion.diff import compare
from ingestion.reading import read
from tests.ingestion.reading.files.builders import OFFICE, WORD, open_document, pdf, relationships, text, xlsx, zipped

MAP, NEW_MAP, SEAL = b"a map", b"another map", b"a seal"
WORDS = "Veja o mapa."
DRAWING = f'xmlns:a="urn:drawing" xmlns:r="{OFFICE}"'


@pytest.fixture(autouse=True)
def read_in_this_process(monkeypatch):
    monkeypatch.setattr("ingestion.reading.files._HARMLESS_FORMATS", ("docx", "odt", "pptx", "xlsx", "ods", "zip"))


def with_members(data, members):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return zipped({name: archive.read(name) for name in archive.namelist()} | members)


def office_parts(part, pictures, name, around):
    folder, _, file = part.rpartition("/")
    media = {f"media/{name}{number}.png": picture for number, picture in enumerate(pictures)}
    blips = "".join(f'<a:blip {DRAWING} r:embed="r{number}"/>' for number in range(len(pictures)))
    return {
        "[Content_Types].xml": "<Types/>",
        part: around.format(blips),
        f"{folder}/_rels/{file}.rels": relationships(*(("image", f"/{member}") for member in media)),
        **media,
    }


def in_docx(*pictures, name="image", around="{}"):
    document = f"<w:document {WORD}><w:body><w:p><w:r><w:t>{WORDS}</w:t></w:r>{around}</w:p></w:body></w:document>"
    return zipped(office_parts("word/document.xml", pictures, name, document))


def in_pptx(*pictures, name="image"):
    return zipped(
        {
            "ppt/presentation.xml": f'<deck {DRAWING}><sldIdLst><sldId r:id="r0"/></sldIdLst></deck>',
            "ppt/_rels/presentation.xml.rels": relationships(("slide", "slides/one.xml")),
            **office_parts("ppt/slides/one.xml", pictures, name, f"<sld><p><t>{WORDS}</t></p>{{}}</sld>"),
        }
    )


def in_xlsx(*pictures, name="image"):
    drawing = {"xl/worksheets/_rels/sheet1.xml.rels": relationships(("drawing", "../drawings/one.xml"))}
    return with_members(xlsx("Mapa", ""), drawing | office_parts("xl/drawings/one.xml", pictures, name, "<d>{}</d>"))


def in_open_document(kind, around):
    def build(*pictures, name="image"):
        members = {f"Pictures/{name}{number}.svg": picture for number, picture in enumerate(pictures)}
        image = '<draw:image xmlns:xlink="urn:xlink" xlink:href="{}"/>'.format
        frames = "".join(f"<draw:frame>{image(each)}{image('Pictures/copy.png')}</draw:frame>" for each in members)
        return with_members(open_document(kind, around.format(frames)), members | {"Pictures/copy.png": name})

    return build


def in_zip(*pictures, name="image"):
    return zipped({"anexo.docx": in_docx(*pictures, name=name)})


in_odt = in_open_document("text", f"<text:p>{WORDS}{{}}</text:p>")
in_odp = in_open_document("presentation", f"<draw:page><text:p>{WORDS}</text:p>{{}}</draw:page>")
in_ods = in_open_document("spreadsheet", '<table:table table:name="Mapa"><table:shapes>{}</table:shapes></table:table>')
in_every_format = pytest.mark.parametrize("build", [in_docx, in_pptx, in_xlsx, in_odt, in_odp, in_ods, in_zip])


@in_every_format
def test_a_picture_replaced_added_removed_or_moved_is_a_change(build):
    before = read(build(SEAL, MAP))
    versions = [(SEAL, NEW_MAP), (NEW_MAP, SEAL, MAP), (SEAL,), (MAP, SEAL)]
    summaries = [compare(before, read(build(*pictures))).summary for pictures in versions]
    assert summaries == ["Troca 1 imagem", "Inclui 1 imagem", "Remove 1 imagem", "Troca 2 imagens"]


@in_every_format
def test_saving_anew_under_other_inner_names_is_no_change(build):
    assert read(build(SEAL, MAP)).fingerprint == read(build(SEAL, MAP, name="figura")).fingerprint


def test_pictures_are_not_compared_across_formats():
    assert not compare(read(in_docx(MAP)), read(pdf(text(60, 700, WORDS)))).changed


@pytest.mark.parametrize(
    "data",
    [
        in_docx(MAP, around="<w:del>{}</w:del>"),
        in_docx(MAP, around="<mc:Fallback>{}</mc:Fallback>"),
        with_members(in_docx(), office_parts("word/header1.xml", [SEAL], "seal", "<hdr>{}</hdr>")),
        in_open_document("text", f"<text:tracked-changes>{{}}</text:tracked-changes><text:p>{WORDS}</text:p>")(MAP),
    ],
    ids=["deleted", "fallback", "header", "deleted in ODT"],
)
def test_a_picture_that_the_body_does_not_show_is_left_out(data):
    reading = read(data)
    assert (reading.text, reading.links) == (WORDS, [])


def test_a_picture_in_a_footnote_counts():
    notes = office_parts("word/footnotes.xml", [MAP], "note", "<notes>{}</notes>")
    assert read(with_members(in_docx(), notes)).links == read(in_docx(MAP)).links != []


def test_a_linked_picture_is_known_by_its_address():
    address = "https://portal.example/mapa.png"
    linked = with_members(in_docx(MAP), {"word/_rels/document.xml.rels": relationships(("image", address))})
    assert [(link.url, link.is_image) for link in read(linked).links] == [(address, True)]


def test_a_damaged_picture_leaves_the_text_readable():
    data = in_docx(MAP)
    checksum = zipfile.ZipFile(io.BytesIO(data)).getinfo("media/image0.png").CRC.to_bytes(4, "little")
    assert read(data.replace(checksum, bytes(4))).text == WORDS
