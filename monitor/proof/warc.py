"""Snapshots as WARC 1.1 records."""

import io
import re
from collections.abc import Iterator
from datetime import UTC
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from ingestion.models import Snapshot
from ingestion.versions.backfill import ORIGIN

# These describe the body as it travelled. It is stored decoded, so a reader that obeyed them would garble it.
TRANSPORT_HEADERS = ("content-encoding", "transfer-encoding", "content-length")
KEPT_AS = "X-Archive-Orig-"
IMPORTED_FROM = "DATTA-Imported-From"
DESCRIPTION = (
    f"Bodies are decoded. Transport headers are kept under {KEPT_AS}*, and Content-Length is the decoded length. "
    "Status lines are reconstructed. Set-Cookie is not kept. "
    f"A record with {IMPORTED_FROM} was not fetched by DATTA, and its date was given by whoever imported it."
)
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]+")


class _HeadersAsReceived(StatusAndHeaders):
    def to_ascii_bytes(self, filter_func: Any = None) -> bytes:
        """warcio would percent-encode accents; they were read from the wire as Latin-1."""
        text = f"{self.to_str(filter_func)}\r\n"  # type: ignore[no-untyped-call]
        return text.encode("latin-1", "backslashreplace")


class Warc:
    def __init__(self, stream: Any, name: str) -> None:
        writer: Any = WARCWriter(stream, gzip=True, warc_version="1.1")  # type: ignore[no-untyped-call]
        about = {"software": f"DATTA {version('datta-monitor')}", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(name, about | {"description": DESCRIPTION}))
        self._writer = writer

    def add(self, snapshot: Snapshot, body: bytes) -> None:
        """Content with no HTTP response of its own, such as an API's record or an imported file, is a `resource`."""
        fields = {"WARC-Date": f"{snapshot.captured_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
        if file := snapshot.metadata.get(ORIGIN):
            fields[IMPORTED_FROM] = quote(file)
        record: dict[str, Any] = {"payload": io.BytesIO(body), "length": len(body), "warc_headers_dict": fields}
        if snapshot.headers:
            headers = [*_headers(snapshot), ("Content-Length", str(len(body)))]
            http = _HeadersAsReceived("200 OK", headers, protocol="HTTP/1.1")  # type: ignore[no-untyped-call]
            record |= {"record_type": "response", "http_headers": http}
        else:
            content_type = _one_line(snapshot.content_type) or "application/octet-stream"
            record |= {"record_type": "resource", "warc_content_type": content_type}
        address = quote(snapshot.url, safe="%:/?#[]@!$&'()*+,;=")
        self._writer.write_record(self._writer.create_warc_record(address, **record))


def _headers(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    for name, value in snapshot.headers:
        yield (KEPT_AS if name.lower() in TRANSPORT_HEADERS else "") + _one_line(name), _one_line(value)


def _one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()
