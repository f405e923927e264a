"""Open ZIP containers, office files among them, within the limits."""

import io
import posixpath
import zipfile

from ingestion.reading.files import limits
from ingestion.reading.files.markup import Element, parse_xml
from ingestion.reading.files.sniffing import OLE

_HARMLESS_BYTES = 32 * limits.MB


def charge(job: limits.Job, packed: int, expanded: int) -> None:
    job.expanded_bytes += expanded
    limits.enforce(job.expanded_bytes, limits.MAX_EXPANDED_BYTES, "MB depois de descompactado")
    if expanded > _HARMLESS_BYTES:
        limits.enforce(expanded // packed, limits.MAX_EXPANSION_RATIO, "vezes o próprio tamanho ao ser descompactado")


class Archive:
    """A ZIP whose declared sizes were checked before anything was expanded."""

    def __init__(self, data: bytes, job: limits.Job) -> None:
        if data.startswith(OLE):
            raise limits.encrypted()
        # Counted in the raw bytes first: merely listing a million members takes seconds.
        limits.enforce(data.count(b"PK\x01\x02"), limits.MAX_MEMBERS, "arquivos internos")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.members = [member for member in self._zip.infolist() if not member.is_dir()]
        self.names = {member.filename for member in self.members}
        job.members += len(self.members)
        limits.enforce(job.members, limits.MAX_MEMBERS, "arquivos internos")
        charge(job, len(data), sum(member.file_size for member in self.members))
        if any(member.flag_bits & 1 for member in self.members):
            raise limits.encrypted()
        if "META-INF/manifest.xml" in self.names and b"encryption-data" in self.read("META-INF/manifest.xml"):
            raise limits.encrypted()

    def read(self, member: str | zipfile.ZipInfo) -> bytes:
        info = self._zip.getinfo(member) if isinstance(member, str) else member
        with self._zip.open(info) as stream:
            return stream.read(info.file_size + 1)  # never inflate past what was declared and charged

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))

    def optional_xml(self, name: str) -> Element:
        """A part, or an empty element when the file does without it."""
        return self.xml(name) if name in self.names else parse_xml(b"<absent/>")

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that an Office part refers to, by relationship id; "" is the package itself."""
        targets = {
            key: posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target)).lstrip("/")
            for key, target in self.targets(part, kind).items()
        }
        return {key: target for key, target in targets.items() if target in self.names}

    def targets(self, part: str, kind: str) -> dict[str, str]:
        """Where an Office part's relationships of one kind point, as written."""
        folder, name = posixpath.split(part)
        links = self.optional_xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {
            link.get("Id", ""): link.get("Target", "") for link in links if link.get("Type", "").endswith(f"/{kind}")
        }
