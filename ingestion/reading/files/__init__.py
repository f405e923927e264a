"""Read PDF, office, data and text files into blocks."""

from ingestion.reading.files.limits import ReaderCrashedError
from ingestion.reading.files.sniffing import sniff
from ingestion.reading.model import Block, Content, UnreadableError

__all__ = ["ReaderCrashedError", "read_file", "sniff"]


def read_file(data: bytes, format: str, charset: str = "") -> Content:
    """Read a file of the format that `sniff` named, or raise UnreadableError with the reason."""
    if format == "pdf":
        import pypdfium2

        try:
            text = "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))
        except pypdfium2.PdfiumError as error:
            raise UnreadableError("O arquivo PDF está danificado ou incompleto.") from error
    elif format in ("txt", "csv", "xml", "json"):
        from bs4 import UnicodeDammit

        text = UnicodeDammit(data, user_encodings=[charset or "utf-8", "windows-1252"]).unicode_markup or ""
    else:
        raise UnreadableError("O formato do arquivo não é reconhecido.")
    return Content([Block(" ".join(line.split())) for line in text.splitlines() if line.strip()])
