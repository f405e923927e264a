"""The table of readers. To add a format: write its reader, list it here and teach `sniff` its signature."""

from collections.abc import Callable
from importlib import import_module

from ingestion.reading.files import limits
from ingestion.reading.model import Content, SelectorMissedError, UnreadableError

# Named rather than imported, so that a format's libraries load only when one of its files turns up.
READERS = {
    "pdf": "pdf.read_pdf",
    "docx": "docx.read_docx",
    "pptx": "pptx.read_pptx",
    "odt": "odt.read_odt",
    "xlsx": "sheets.read_workbook",
    "xls": "sheets.read_workbook",
    "ods": "sheets.read_workbook",
    "rtf": "rtf.read_rtf",
    "doc": "doc.read_doc",
    "csv": "plain.read_csv",
    "txt": "plain.read_txt",
    "xml": "records.read_xml",
    "json": "records.read_json",
    "zip": "bundles.read_bundle",
}
# Read as empty, these would look the same whatever their pictures showed.
_MAY_BE_ALL_PICTURES = ("docx", "odt", "pptx", "rtf")


def check_readable(data: bytes, format: str) -> None:
    if format not in READERS:
        raise UnreadableError("O formato do arquivo não é reconhecido.")
    limits.enforce(len(data), limits.MAX_FILE_BYTES, "MB")


def read_here(data: bytes, format: str, job: limits.Job) -> Content:
    check_readable(data, format)
    module, function = READERS[format].split(".")
    reader: Callable[[bytes, limits.Job], Content] = getattr(import_module(f"{__package__}.{module}"), function)
    try:
        content = reader(data, job)
    except (UnreadableError, SelectorMissedError, MemoryError, ImportError):
        raise
    except RecursionError as error:
        raise limits.too_deep() from error
    except Exception as error:  # each library has its own ways of tripping over a broken file
        raise limits.damaged(format) from error
    if not content.blocks and format in _MAY_BE_ALL_PICTURES:
        raise UnreadableError("O arquivo não contém texto legível.")
    limits.enforce_size(content.blocks)
    return content
