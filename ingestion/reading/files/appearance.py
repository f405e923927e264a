"""What a file shows beside its content: running headers, and the pictures and objects that are not read."""

import hashlib
import re
from collections.abc import Iterable

from ingestion.reading.files.archives import Archive
from ingestion.reading.model import Block

_OBJECT = re.compile(r"(?:^|/)(?:media|embeddings|Pictures)/|^Object \d+/content\.xml$")
_CHART = re.compile(r"(?:^|/)charts/chart[^/]*\.xml$")
_CHART_VALUE = re.compile(rb"<(?:c:v|a:t)>([^<]*)")
_CHECKSUM_LINE = re.compile(r"(?:Imagem ou objeto|Formatação ou imagens do arquivo) [0-9a-f]{8,12}$")


def ends_in_checksum(line: str) -> bool:
    return bool(_CHECKSUM_LINE.search(line))


def header_lines(texts: Iterable[str]) -> list[str]:
    lines = dict.fromkeys(" ".join(text.split()) for text in texts)
    return [line for line in lines if line.strip(" -–—/|0123456789")]


def header_blocks(blocks: Iterable[Block]) -> list[str]:
    return header_lines(block.text for block in blocks if block.in_force)


def object_lines(objects: Iterable[bytes]) -> list[str]:
    return [f"Imagem ou objeto {digest}" for digest in sorted({_digest(each) for each in objects})]


def archived_objects(archive: Archive) -> list[str]:
    """List the pictures and objects by checksum, since programs number them anew at each save."""
    checksums = {f"{member.CRC:08x}" for member in archive.members if _OBJECT.search(member.filename)}
    charts = (b"\0".join(_CHART_VALUE.findall(archive.read(name))) for name in archive.names if _CHART.search(name))
    return [f"Imagem ou objeto {checksum}" for checksum in sorted(checksums)] + object_lines(charts)


def whole_file(data: bytes) -> list[str]:
    """Stand for the appearance by the whole file's hash, when its pictures cannot be told from its other bytes."""
    return [f"Formatação ou imagens do arquivo {_digest(data)}"]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
