"""ZIP and gzip archives of documents."""

import gzip
import hashlib
import io
from collections.abc import Iterable, Iterator

from ingestion.reading.files import limits
from ingestion.reading.files.archives import Archive, charge
from ingestion.reading.files.formats import read_here
from ingestion.reading.files.paragraphs import plain
from ingestion.reading.files.sniffing import GZIP, sniff
from ingestion.reading.model import Block, Content, Rules, UnreadableError

_DESKTOP_LITTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})


def read_bundle(data: bytes, job: limits.Job) -> Content:
    return Content(read_members(_members(data, job), job))


def read_members(members: Iterable[tuple[str, bytes]], job: limits.Job) -> list[Block]:
    """Each file under its name."""
    job.depth += 1
    try:
        limits.enforce(job.depth, limits.MAX_ARCHIVE_DEPTH, "arquivos compactados um dentro do outro")
        blocks: list[Block] = []
        for name, member in members:
            job.progress()
            blocks += plain(name, heading=1) + _member_blocks(member, job)
        return blocks
    finally:
        job.depth -= 1


def _members(data: bytes, job: limits.Job) -> Iterator[tuple[str, bytes]]:
    """In order of name, so that packing the same files again is no change."""
    if data.startswith(GZIP):
        expanded = bytearray()
        with gzip.open(io.BytesIO(data)) as stream:
            while chunk := stream.read(limits.MB):
                expanded += chunk
                charge(limits.Job(expanded_bytes=job.expanded_bytes), len(data), len(expanded))
        charge(job, len(data), len(expanded))
        yield "", bytes(expanded)
        return
    archive = Archive(data, job)
    for member in sorted(archive.members, key=lambda member: member.filename):
        if _DESKTOP_LITTER.isdisjoint(member.filename.split("/")):
            yield member.filename, archive.read(member)


def _member_blocks(data: bytes, job: limits.Job) -> list[Block]:
    format = sniff(data)
    try:
        if format == "html":
            from ingestion.reading.html import read_html

            return read_html(data, "", "", Rules(charset=job.charset)).blocks
        return read_here(data, "xml" if format == "feed" else format, job).blocks
    except (limits.LimitError, limits.ReaderCrashedError):
        raise
    except UnreadableError as error:
        return plain(f"[{error} SHA-256: {hashlib.sha256(data).hexdigest()}]")
