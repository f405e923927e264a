"""Older captures, as people keep them: files with a date in their names, and WARC archives."""

import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from ingestion.db.compression import pack, unpack
from ingestion.versions.backfill import Capture
from ingestion.versions.history import parse_moment
from monitor.net.errors import InvalidUrlError
from monitor.net.urls import normalise_url

FIRST_YEAR = 1980

_TIME = r"(?:[T_ -](?P<hour>[01]\d|2[0-3])[-_.:h]?(?P<minute>[0-5]\d)(?:[-_.:m]?(?P<second>[0-5]\d))?(?P<utc>Z)?)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATES = [
    re.compile(rf"(?<!\d)(?={pattern}(?!\d))")  # looking ahead, so that one date cannot hide another
    for pattern in (
        rf"{_YEAR}(?P<mark>[-_.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d){_TIME}",
        rf"(?P<day>\d\d?)(?P<mark>[-_.])(?P<month>\d\d?)(?P=mark){_YEAR}(?P<either_way>){_TIME}",
        # The Wayback Machine's timestamp, which is in UTC.
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?P<utc>)",
    )
]


def captures_in(paths: Sequence[Path], url: str, zone: str, dates: Sequence[str] = ()) -> Iterator[Capture]:
    """`dates`, if given, has one for each file that is not a WARC. Raises ValidationError."""
    try:
        archives = [path for path in paths if _is_warc(path)]
        files = [path for path in paths if path not in archives]
        for path, at in zip(files, _moments(files, dates, zone), strict=True):
            with path.open("rb") as file:
                yield _capture(path.name, at, file)
        for path in archives:
            yield from _archived(path, url)
    except OSError as error:
        raise ValidationError(_("Não foi possível ler o arquivo %(name)s.") % {"name": error.filename}) from None


def moment_in_name(name: str, zone: str) -> datetime:
    """A bare date means the start of that day. Raises ValidationError unless the name holds exactly one date."""
    found = {moment for pattern in _DATES for match in pattern.finditer(name) for moment in _readings(match, zone)}
    if len(found) == 1:
        return found.pop()
    if found:
        options = _(" ou ").join(f"{moment:%Y-%m-%d}" for moment in sorted(found))
        message = _("A data em “%(name)s” é ambígua (%(options)s). Informe-a com --at AAAA-MM-DD.")
        raise ValidationError(message % {"name": name, "options": options})
    message = _("Não há data válida em “%(name)s”. Use um nome como lei_2024-03-31.htm, ou --at AAAA-MM-DD.")
    raise ValidationError(message % {"name": name})


def _readings(match: re.Match[str], zone: str) -> Iterator[datetime]:
    parts = match.groupdict()
    year, month, day = (int(parts[name]) for name in ("year", "month", "day"))
    clock = [int(parts[name] or 0) for name in ("hour", "minute", "second")]
    for order in [(month, day), (day, month)] if "either_way" in parts else [(month, day)]:
        try:
            naive = datetime.combine(date(year, *order), time(clock[0], clock[1], clock[2]))
        except ValueError:
            continue
        if year >= FIRST_YEAR:
            yield naive.replace(tzinfo=ZoneInfo(zone) if parts["utc"] is None else UTC)


def _moments(files: Sequence[Path], dates: Sequence[str], zone: str) -> list[datetime]:
    if not dates:
        return [moment_in_name(path.name, zone) for path in files]
    if len(dates) != len(files):
        raise ValidationError(_("Informe um --at para cada arquivo, na mesma ordem. Um WARC já traz suas datas."))
    return [parse_moment(text, zone, end_of_day=False) for text in dates]


def _capture(name: str, at: datetime, stream: Any) -> Capture:
    limit = settings.DATTA_MAX_DOWNLOAD_BYTES
    data = stream.read(limit + 1)
    if len(data) > limit:
        return Capture(name, at, b"", defect=_("Passa do limite de %(limit)d bytes.") % {"limit": limit})
    return Capture(name, at, data)


def _is_warc(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4096)
    try:
        start = zlib.decompressobj(wbits=31).decompress(start, 16) if start.startswith(b"\x1f\x8b") else start
    except zlib.error:
        start = b""
    return start.startswith(b"WARC/") or path.name.lower().endswith((".warc", ".warc.gz"))


def _archived(path: Path, url: str) -> Iterator[Capture]:
    """The archive's answers for this address. A revisit repeats an earlier payload."""
    payloads: dict[str, Capture] = {}  # with their data packed, since there may be hundreds
    found = False
    with path.open("rb") as file:
        try:
            for record in WARCIterator(file):  # type: ignore[no-untyped-call]
                target = record.rec_headers.get_header("WARC-Target-URI", "")
                if record.rec_type in ("response", "resource", "revisit") and _place(target) == _place(url):
                    found = True
                    yield _record(record, path.name, payloads)
        except (ArchiveLoadFailed, StatusAndHeadersParserException, ValueError, EOFError, AttributeError, zlib.error):
            raise ValidationError(_("O arquivo WARC %(name)s está danificado.") % {"name": path.name}) from None
    if not found:
        message = _("%(name)s não tem resposta para %(url)s. Se o endereço era outro, informe-o com --url.")
        raise ValidationError(message % {"name": path.name, "url": url})


def _record(record: Any, name: str, payloads: dict[str, Capture]) -> Capture:
    header, http = record.rec_headers.get_header, record.http_headers
    at = datetime.fromisoformat(header("WARC-Date", ""))
    at, digest = at.replace(tzinfo=at.tzinfo or UTC), header("WARC-Payload-Digest", "")
    if record.rec_type == "revisit":
        if earlier := payloads.get(digest):
            return earlier._replace(at=at, data=unpack(earlier.data))
        return Capture(name, at, b"", defect=_("Repete uma resposta que não está neste WARC."))
    capture = _capture(name, at, record.content_stream())
    headers = tuple(
        (key.replace("\0", ""), value.replace("\0", ""))
        for key, value in (http.headers if http else ())
        if key.lower() != "set-cookie"
    )
    content_type = (http or record.rec_headers).get_header("Content-Type", "").replace("\0", "")
    capture = capture._replace(content_type=content_type, headers=headers, defect=capture.defect or _defect(record))
    if digest:
        payloads[digest] = capture._replace(data=pack(capture.data))
    return capture


def _defect(record: Any) -> str:
    if record.http_headers and (status := record.http_headers.get_statuscode()) != "200":
        return _("A fonte respondeu HTTP %(status)s.") % {"status": status}
    record.raw_stream.read()
    declared = record.http_headers.get_header("Content-Length", "") if record.http_headers else ""
    is_short = declared.isdecimal() and 0 <= record.payload_length < int(declared)
    if record.rec_headers.get_header("WARC-Truncated") or getattr(record.raw_stream, "limit", 0) or is_short:
        return _("A resposta está incompleta.")
    return ""


def _place(url: str) -> str:
    """The address without its scheme, because archives hold the same page under http and https."""
    try:
        return normalise_url(url).partition("://")[2]
    except InvalidUrlError:
        return url
