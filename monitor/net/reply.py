"""Reading one reply off a connection: whole, within the size cap, or not at all."""

import http.client
import re
import zlib
from collections.abc import Iterator
from io import BytesIO

from urllib3 import HTTPHeaderDict

from monitor.net.deadline import time_left
from monitor.net.errors import ConnectionFailedError, TooLargeError

MAX_HEAD_BYTES = 256 * 1024
_BLOCK = 256 * 1024
_STATUS_LINE = re.compile(rb"HTTP/1\.([01]) +([1-9][0-9][0-9])\b")
_LENGTH = re.compile(r"[0-9]{1,18}")
_GZIP_FIRST_BYTE = 0x1F


class Reply(http.client.HTTPResponse):
    """The standard reader, but for the head.

    The standard one takes a head cut short for an empty page, a 103 for the final answer and one odd header line
    for the end of the headers; and its e-mail parser costs more than all the rest of a conditional GET.
    """

    fields: HTTPHeaderDict
    _method: str

    def begin(self) -> None:
        self.status = 100
        while self.status < 200:
            first_line = self.fp.readline(MAX_HEAD_BYTES)
            if not first_line:
                raise http.client.RemoteDisconnected("no reply")
            match = _STATUS_LINE.match(first_line)
            if not match:
                raise http.client.BadStatusLine("")
            self.version, self.status = 10 + int(match[1]), int(match[2])
            self.fields = self._read_fields()
        self._choose_framing()

    def _read_fields(self) -> HTTPHeaderDict:
        lines: list[bytes] = []
        room = MAX_HEAD_BYTES
        while (line := self.fp.readline(room)) not in (b"\r\n", b"\n"):
            if not line.endswith(b"\n"):
                raise http.client.IncompleteRead(b"")
            room -= len(line)
            if lines and line[0] in b" \t":
                lines[-1] += b" " + line.strip()
            else:
                lines.append(line.strip())
        fields = HTTPHeaderDict()
        for line in lines:
            name, colon, value = line.replace(b"\0", b" ").replace(b"\r", b" ").partition(b":")
            if colon:
                fields.add(name.strip().decode("latin-1"), value.strip().decode("latin-1"))
        return fields

    def _choose_framing(self) -> None:
        self.chunked, self.chunk_left, self.length = False, None, None
        if self.status in (204, 304) or self._method == "HEAD":
            self.length = 0
        elif "chunked" in self._field("transfer-encoding"):
            self.chunked = True
        elif declared := self._field("content-length"):
            length, *others = {each.strip() for each in declared.split(",")}
            if others or not _LENGTH.fullmatch(length):
                raise http.client.HTTPException("Content-Length")
            self.length = int(length)
        wish = self._field("connection")
        stays_open = "close" not in wish if self.version == 11 else "keep-alive" in wish
        self.will_close = not stays_open or (self.length is None and not self.chunked)

    def _field(self, name: str) -> str:
        return ",".join(self.fields.getlist(name)).lower()

    def read_body(self, max_bytes: int) -> bytes:
        """The decompressed body. The cap holds at every stage, so no stage can be made to work without end."""
        if self.length == 0:
            return b""
        if self.length is not None and self.length > max_bytes:
            raise _too_large(max_bytes)
        blocks = _capped(self._blocks(), max_bytes)
        for coding in reversed(self._codings()):
            blocks = _capped(_inflated(blocks, coding, may_be_absent=self.status >= 300), max_bytes)
        body = BytesIO()
        body.writelines(blocks)
        return body.getvalue()

    def _blocks(self) -> Iterator[bytes]:
        while self.length != 0 and (block := self.read1(_BLOCK)):
            yield block
        if self.length:
            raise http.client.IncompleteRead(b"")

    def _codings(self) -> list[str]:
        named = [coding.strip() for coding in self._field("content-encoding").split(",")]
        # Like browsers, pass over labels that are no compression at all, such as "UTF-8" or "none".
        codings = [coding for coding in named if coding in ("gzip", "x-gzip", "deflate")]
        if len(codings) > 2 or not {"br", "zstd", "compress"}.isdisjoint(named):
            raise ConnectionFailedError("A resposta veio em uma compressão que não foi pedida.", transient=False)
        return codings


def _capped(blocks: Iterator[bytes], max_bytes: int) -> Iterator[bytes]:
    size = 0
    for block in blocks:
        size += len(block)
        if size > max_bytes:
            raise _too_large(max_bytes)
        yield block


def _inflated(blocks: Iterator[bytes], coding: str, *, may_be_absent: bool) -> Iterator[bytes]:
    """Decompress a bounded block at a time. Unlike urllib3's decoder, refuse a stream that stops short."""
    inflater = None
    for block in blocks:
        while block:
            time_left()
            if inflater is None or (inflater.eof and block[0] == _GZIP_FIRST_BYTE):
                # Some servers leave the zlib wrapper off "deflate".
                bare = coding == "deflate" and block[0] & 0x0F != zlib.DEFLATED
                inflater = zlib.decompressobj(-zlib.MAX_WBITS if bare else zlib.MAX_WBITS | 32)
            elif inflater.eof:
                break  # Padding after the end.
            yield inflater.decompress(block, _BLOCK)
            block = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater:
        yield inflater.flush()
    if not (inflater.eof if inflater else may_be_absent):
        raise http.client.IncompleteRead(b"")


def _too_large(max_bytes: int) -> TooLargeError:
    limit = f"{max_bytes / 2**20:.0f} MB" if max_bytes >= 2**20 else f"{max_bytes} bytes"
    return TooLargeError(f"A resposta passa do limite de {limit}.")
