"""Small files of each format, written from scratch."""

import io
import textwrap
import zipfile
import zlib

from ingestion.reading.files import sniff
from ingestion.reading.files.formats import read_here
from ingestion.reading.files.limits import Job

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:compatibility"'
OPEN_DOCUMENT = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office",
        "text": "text",
        "style": "style",
        "table": "table",
        "draw": "drawing",
    }.items()
)
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def shown(data):
    """The blocks of a file, read in this process: "~" marks what is not in force, "#" a heading."""
    blocks = read_here(data, sniff(data), Job()).blocks
    return ["~" * (not block.in_force) + "#" * block.heading + block.text for block in blocks]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def relationships(*links):
    each = (f'<Relationship Id="r{n}" Type="{OFFICE}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(links))
    return f"<Relationships>{''.join(each)}</Relationships>"


def docx(body, **parts):
    parts["document"] = f"<w:body>{body}</w:body>"
    members = {f"word/{name}.xml": f"<w:{name} {WORD}>{xml}</w:{name}>" for name, xml in parts.items()}
    return zipped({"[Content_Types].xml": "<Types/>", **members})


def open_document(kind, body, styles="", manifest=""):
    content = (
        f"<office:document-content {OPEN_DOCUMENT}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": content,
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
        }
    )


def xlsx(name, rows):
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook xmlns:r="{OFFICE}">'
            f'<sheets><sheet name="{name}" r:id="r0"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relationships(("worksheet", "worksheets/sheet1.xml")),
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
        }
    )


def text(x, y, words, size=10):
    """Courier, so that each character is 0.6 of the size wide."""
    return f"BT /F {size} Tf {x} {y} Td <{words.encode('cp1252').hex()}> Tj ET\n"


def rule(x1, y1, x2, y2):
    return f"0.5 w {x1} {y1} m {x2} {y2} l S\n"


def column(lines, x=60, y=740):
    return "".join(text(x, y - 12 * number, line) for number, line in enumerate(lines))


def table(rows, y=700, width=150):
    """Ruled cells, each a list of lines."""
    drawn = ""
    for cells in rows:
        height = 12 * max(map(len, cells)) + 8
        for number, lines in enumerate(cells):
            x = 60 + number * width
            drawn += f"0.5 w {x} {y - height} {width} {height} re S\n" + column(lines, x + 4, y - 13)
        y -= height
    return drawn


def typeset(paragraphs, width=70, height=40, header="Agência Nacional - Resolução 12"):
    """Wrap and paginate, under a running header and over page numbers."""
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, width, break_on_hyphens=False)]
    pages = [lines[start : start + height] for start in range(0, len(lines), height)]
    return pdf(
        *(
            text(60, 800, header) * (len(pages) > 1) + column(page) + text(260, 30, f"Página {number} de {len(pages)}")
            for number, page in enumerate(pages, 1)
        )
    )


def pdf(*pages, picture=(1, 1, b"\0"), page_extras="", trailer=""):
    """A4 pages from their content streams. `/P Do` draws the picture: width, height and grey pixels."""

    def stream(data, entries=""):
        packed = zlib.compress(data, 1)
        return f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n".encode() + packed + b"\nendstream"

    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    image = f"/Subtype/Image/Width {picture[0]}/Height {picture[1]}/ColorSpace/DeviceGray/BitsPerComponent 8"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
        stream(picture[2], image),
    ]
    for page in pages:
        resources = "/Resources<</Font<</F 3 0 R>>/XObject<</P 4 0 R>>>>"
        entries = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{resources}{page_extras}"
        objects += [f"<<{entries}/Contents {len(objects) + 2} 0 R>>".encode(), stream(page.encode())]
    out = bytearray(b"%PDF-1.4\n")
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(out):010} 00000 n \n"
        out += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return (
        bytes(out)
        + f"{index}trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(out)}\n%%EOF".encode()
    )
