import gzip
import hashlib
import io
from collections.abc import Iterable, Iterator

from ingestion.reading.files import limits
from ingestion.reading.files.archives import Archive, charge
from ingestion.reading.files.formats import read_here
from ingestion.reading.files.paragraphs import plain
from ingestion.reading.files.sniffing import GZIP, sniff
from ingestion.reading.model import Content, Rules, UnreadableError

_DESKTOP_LITTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})


def read_bundle(data: bytes, job: limits.Job) -> Content:
    return read_members(_members(data, job), job)


def read_members(members: Iterable[tuple[str, bytes]], job: limits.Job) -> Content:
    """Each file under its name, and the pictures of them all."""
    job.depth += 1
    try:
        limits.enforce(job.depth, limits.MAX_ARCHIVE_DEPTH, "arquivos compactados um dentro do outro")
        whole = Content([])
        for name, member in members:
            job.progress()
            content = _member_content(member, job)
            whole.blocks += plain(name, heading=1) + content.blocks
            whole.links += [link for link in content.links if link.is_image]
            others = [link.url for link in content.links if not link.is_image]
            shown = [*content.appearance, *(block.text for block in content.aside), *others]
            whole.appearance += [f"{name}: {line}" for line in shown]
        return whole
    finally:
        job.depth -= 1


def _members(data: bytes, job: limits.Job) -> Iterator[tuple[str, bytes]]:
    """The members in order of name, so that packing the same files again is no change."""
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


def _member_content(data: bytes, job: limits.Job) -> Content:
    format = sniff(data)
    try:
        if format == "html":
            from ingestion.reading.html import read_html

            return read_html(data, "", "", Rules(charset=job.charset))
        return read_here(data, "xml" if format == "feed" else format, job)
    except (limits.LimitError, limits.ReaderCrashedError):
        raise
    except UnreadableError as error:
        return Content(plain(f"[{error} SHA-256: {hashlib.sha256(data).hexdigest()}]"))
