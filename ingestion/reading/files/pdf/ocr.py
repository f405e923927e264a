"""Read the pictures of text on a page, with Tesseract."""

# mypy: disable-error-code="attr-defined, no-untyped-call"

import hashlib
import math
import re
from itertools import groupby
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from ingestion.reading.files import limits
from ingestion.reading.files.isolation import run_tool
from ingestion.reading.files.pdf.geometry import Box, Drawing, objects
from ingestion.reading.files.reflow import Line

_DPI = 250
_MOST_PIXELS = 16_000_000
_TRUSTED_CONFIDENCE = 75
_WHOLE_PAGE = 0.4
_MISREAD_NUMERAL = re.compile(r"^[IVXil|H]{1,6}(?= [-–—] )")
_STROKES = str.maketrans({"i": "I", "l": "I", "|": "I", "H": "II"})
_TESSERACT = ["tesseract", "stdin", "stdout", "-l", "por", "--dpi", str(_DPI), "-c", "tessedit_create_tsv=1"]


class Scan(NamedTuple):
    lines: list[Line]
    digest: str  # of the picture, when the lines cannot be trusted to show a change in it


def pictured_share(lines: list[Line], drawing: Drawing, box: Box) -> float:
    """How much of the page may say what its text does not, in pictures or letters drawn as shapes; 0 if too little."""
    is_sparse = sum(len(line.text) for line in lines) < 400
    if (is_sparse and drawing.shapes > 2000) or (drawing.pictures and not lines):
        return 1
    share = sum(_area(each) for each in drawing.pictures if not _is_under_text(each, lines)) / max(_area(box), 1)
    return share if share > (0.05 if is_sparse else _WHOLE_PAGE) else 0


def is_garbled(text: str) -> bool:
    """Fonts that do not say which letters they draw come out as control codes and private characters."""
    return not text.isprintable() and sum(not each.isprintable() for each in "".join(text.split())) > len(text) / 4


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _is_under_text(picture: Box, lines: list[Line]) -> bool:
    """True for a letterhead, and for a scan that already carries its recognised text; stamps keep to the edges."""
    left, top, right, bottom = picture
    edge = (bottom - top) * 0.12
    return sum(top + edge < line.top < bottom - edge and line.left < right and line.right > left for line in lines) > 2


def scan(page: pypdfium2.PdfPage, box: Box, share: float, job: limits.Job, keep_text: bool) -> Scan:
    if not keep_text:  # real text is read exactly elsewhere
        for item, kind, _ in objects(page.raw, pypdfium2.PdfMatrix()):
            if kind == pdfium.FPDF_PAGEOBJ_TEXT:
                pdfium.FPDFPageObj_SetIsActive(item, False)
    job.ocr_pages += 1
    is_allowed = job.ocr_pages <= limits.MAX_OCR_PAGES
    scale = min((_DPI if is_allowed else 100) / 72, math.sqrt(_MOST_PIXELS / max(_area(box), 1)))
    bitmap = page.render(scale=scale, grayscale=True, draw_annots=False)
    pixels = bytes(bitmap.buffer)
    if pixels.count(pixels[:1]) == len(pixels):
        return Scan([], "")
    digest = hashlib.sha256(pixels).hexdigest()[:16]
    if not is_allowed:
        return Scan([], digest)
    done = run_tool(_TESSERACT, b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + pixels)
    if done is None or b"Failed loading language" in done.stderr:
        job.lacks_ocr = True
        return Scan([], digest)
    if done.returncode:
        raise limits.ReaderCrashedError(f"O reconhecimento de texto falhou (código {done.returncode}).")
    table = [row.split("\t") for row in done.stdout.decode(errors="replace").splitlines()[1:]]
    words = [row for row in table if len(row) == 12 and row[11].strip()]
    is_trusted = sum(float(word[10]) for word in words) > _TRUSTED_CONFIDENCE * len(words)
    if not is_trusted and share <= _WHOLE_PAGE and sum(len(word[11]) > 3 for word in words) < 20:
        return Scan([], "")  # an illustration, whose pixels differ each time the file is generated
    lines = [_line(list(group), box, scale) for _, group in groupby(words, lambda word: word[2:5])]
    return Scan(lines, "" if is_trusted else digest)


def _line(words: list[list[str]], box: Box, scale: float) -> Line:
    lefts, tops, widths, heights = ([int(word[column]) / scale for word in words] for column in range(6, 10))
    baseline = box[1] + sorted(map(sum, zip(tops, heights, strict=True)))[(len(words) - 1) // 2]
    size = max(sorted(heights)[len(words) * 3 // 4], 1)
    text = " ".join(word[11].strip() for word in words)
    text = _MISREAD_NUMERAL.sub(lambda numeral: numeral[0].translate(_STROKES), text)
    return Line(text, box[0] + lefts[0], baseline - size, box[0] + lefts[-1] + widths[-1], baseline + size / 4)
