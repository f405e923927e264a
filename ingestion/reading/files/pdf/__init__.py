"""PDF: from positioned characters, drawn lines and scans back to paragraphs."""

# mypy: disable-error-code="attr-defined, no-untyped-call"

from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as pdfium

from ingestion.reading.files import limits
from ingestion.reading.files.appearance import header_lines, object_lines
from ingestion.reading.files.hyperlinks import hyperlinks
from ingestion.reading.files.paragraphs import plain
from ingestion.reading.files.pdf import ocr
from ingestion.reading.files.pdf.annotations import link_targets, read_annotations
from ingestion.reading.files.pdf.cover import cover_title
from ingestion.reading.files.pdf.geometry import drawing_of, placed
from ingestion.reading.files.pdf.layout import blocks_of
from ingestion.reading.files.pdf.lines import characters_of
from ingestion.reading.files.pdf.margins import Page, strip_margins
from ingestion.reading.files.pdf.tables import arrange
from ingestion.reading.model import Content, UnreadableError

# PDFium keeps every picture and font it has met until the document is closed.
_PAGES_PER_OPENING = 200


def read_pdf(data: bytes, job: limits.Job) -> Content:
    document = _open(data)
    limits.enforce(len(document), limits.MAX_PDF_PAGES, "páginas")
    pages: list[Page] = []
    targets: list[str] = []
    pictures: set[bytes] = set()
    for index in range(len(document)):
        if index and not index % _PAGES_PER_OPENING:
            document.close()
            document = _open(data)
        job.progress()
        page = document[index]
        pages.append(_read_page(page, job, pictures))
        targets += link_targets(document.raw, page.raw)
        page.close()
    job.progress()
    title = cover_title(pages, _title_field(document))
    headers = header_lines(strip_margins(pages))
    blocks = blocks_of(pages)
    if not any(page.items for page in pages):
        raise UnreadableError(
            "O PDF é digitalizado, e este servidor não tem o Tesseract com o idioma português para ler o texto."
            if job.lacks_ocr
            else "O PDF não contém texto legível."
        )
    attached = _attached(document, len(data), job)
    appearance = headers + object_lines(pictures) + attached.appearance
    return Content(blocks + attached.blocks, title, links=hyperlinks(targets) + attached.links, appearance=appearance)


def _title_field(document: pypdfium2.PdfDocument) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _attached(document: pypdfium2.PdfDocument, size: int, job: limits.Job) -> Content:
    """Files carried inside the PDF: the pages of a portfolio are only its cover."""
    count = document.count_attachments()
    if not count:
        return Content([])
    from ingestion.reading.files.archives import charge
    from ingestion.reading.files.bundles import read_members

    def members() -> Iterator[tuple[str, bytes]]:
        for attachment in map(document.get_attachment, range(count)):
            content = bytes(attachment.get_data())
            charge(job, size, len(content))
            yield attachment.get_name(), content

    limits.enforce(count, limits.MAX_MEMBERS, "arquivos internos")
    return read_members(members(), job)


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise limits.encrypted() from error
        raise


def _read_page(page: pypdfium2.PdfPage, job: limits.Job, pictures: set[bytes]) -> Page:
    """Adds the digests of the page's pictures to `pictures`."""
    characters = characters_of(page)
    box = placed(characters.upright, *page.get_bbox())
    drawing = drawing_of(page.raw, characters.upright)
    pictures |= drawing.picture_digests
    added = read_annotations(page.raw, characters.upright, drawing)
    is_garbled = ocr.is_garbled(characters.text)
    lines, askew = ([], []) if is_garbled else characters.lines(drawing)
    items, askew = arrange(lines + added, askew, drawing)
    result = Page(items, box[1], box[3], askew)
    if share := 1 if is_garbled else ocr.pictured_share(lines, drawing, box):
        scanned, digest = ocr.scan(page, box, share, job, keep_text=is_garbled)
        place = sum(item.bottom <= scanned[0].top for item in items) if scanned else 0
        items[place:place] = scanned
        result.unread_scan = plain(f"[Página com imagem não lida como texto: {digest}]") if digest else []
    return result
