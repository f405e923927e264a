"""Read PDF, office, data and text files into blocks."""

from ingestion.reading.files.formats import check_readable, read_here
from ingestion.reading.files.limits import MB, Job, ReaderCrashedError
from ingestion.reading.files.sniffing import sniff
from ingestion.reading.model import Content

__all__ = ["ReaderCrashedError", "read_file", "sniff"]

# These cost in proportion to their size, so a small one is not worth a process.
_HARMLESS_FORMATS = ("txt", "csv", "json", "xml")


def read_file(data: bytes, format: str, charset: str = "") -> Content:
    """Read a file of the format that `sniff` named, or raise UnreadableError with the reason."""
    check_readable(data, format)
    if format in _HARMLESS_FORMATS and len(data) < MB:
        return read_here(data, format, Job(charset))
    from ingestion.reading.files.isolation import read_apart

    return read_apart(data, format, charset)
