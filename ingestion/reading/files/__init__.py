"""Read PDF, office, data and text files into blocks."""

from ingestion.reading.files.choosing import applies_to
from ingestion.reading.files.formats import check_readable, read_here
from ingestion.reading.files.limits import MB, Job, ReaderCrashedError
from ingestion.reading.files.sniffing import sniff
from ingestion.reading.model import Content

__all__ = ["ReaderCrashedError", "read_file", "sniff"]

# These cost in proportion to their size, so a small one is not worth a process. A selector may cost anything.
_HARMLESS_FORMATS = ("txt", "csv", "json", "xml")


def read_file(data: bytes, format: str, charset: str = "", include: str = "", exclude: str = "") -> Content:
    """Read a file of the format that `sniff` named. Raises UnreadableError with the reason, or SelectorMissedError."""
    check_readable(data, format)
    job = Job(charset, include_selector=include, exclude_selector=exclude)
    if not applies_to(format, job):  # nor then to the members of an archive
        job = Job(charset)
        if format in _HARMLESS_FORMATS and len(data) < MB:
            return read_here(data, format, job)
    from ingestion.reading.files.isolation import read_apart

    return read_apart(data, format, job)
