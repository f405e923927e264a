"""What was added over a finished page: strike-outs, typed text, filled-in fields and links."""

# mypy: disable-error-code="attr-defined, no-untyped-call"

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from ingestion.reading.files.pdf.geometry import Drawing, Rule, placed
from ingestion.reading.files.reflow import Line

_TEXT_KEYS = {pdfium.FPDF_ANNOT_FREETEXT: b"Contents", pdfium.FPDF_ANNOT_WIDGET: b"V"}


def read_annotations(page: Any, upright: PdfMatrix, drawing: Drawing) -> list[Line]:
    """Add the strike-outs to the drawing, and return the text."""
    lines: list[Line] = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            drawing.strokes = sorted(drawing.strokes + _strikes(annotation, upright))
        elif kind in _TEXT_KEYS and (text := _string(annotation, _TEXT_KEYS[kind])):
            box = pdfium.FS_RECTF()
            pdfium.FPDFAnnot_GetRect(annotation, box)
            lines.append(Line(text, *placed(upright, box.left, box.bottom, box.right, box.top)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return lines


def link_targets(document: Any, page: Any) -> Iterator[str]:
    position, link = ctypes.c_int(), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and (size := pdfium.FPDFAction_GetURIPath(document, action, None, 0)):
            buffer = ctypes.create_string_buffer(size)
            pdfium.FPDFAction_GetURIPath(document, action, buffer, size)
            yield buffer.value.decode(errors="replace")


def _strikes(annotation: Any, upright: PdfMatrix) -> list[Rule]:
    rules = []
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        quad = pdfium.FS_QUADPOINTSF()
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        left, top, right, bottom = placed(upright, min(xs), min(ys), max(xs), max(ys))
        rules.append(Rule((top + bottom) / 2, left, right))
    return rules


def _string(annotation: Any, key: bytes) -> str:
    size = pdfium.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    pdfium.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())
