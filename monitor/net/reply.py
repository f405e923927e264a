"""Gathering one reply as libcurl delivers it: whole, within the size cap, or not at all."""

import zlib
from io import BytesIO

from urllib3 import HTTPHeaderDict

from monitor.net.errors import ConnectionFailedError, TooLargeError

_GZIP_FIRST_BYTE = 0x1F
_BLANK_LINES = (b"\r\n", b"\n")


class Reply:
    def __init__(self, max_bytes: int) -> None:
        self.lines: list[bytes] = []  # libcurl appends each line of each head, already checked and unfolded
        self.fields = HTTPHeaderDict()
        self.has_head = False
        self.received = 0  # before decompression
        self._max_bytes = max_bytes
        self._body = BytesIO()
        self._streams: list[_Compressed] = []

    def read_head(self) -> None:
        """Take the final head, if it has ended. Interim heads come before it, and trailers after."""
        if self.has_head:
            return
        is_final = True
        for line in self.lines:
            if line.startswith(b"HTTP/"):
                self.fields, is_final = HTTPHeaderDict(), not line.partition(b" ")[2].lstrip().startswith(b"1")
            elif line in _BLANK_LINES:
                self.has_head = is_final
            elif not self.has_head:
                name, _, value = line.decode("latin-1").partition(":")
                self.fields.add(name.strip(" \t"), value.strip(" \t\r\n").replace("\r", " "))

    def add(self, block: bytes) -> None:
        if not self.received:
            self.read_head()
            self._streams = [_Compressed(coding, self._max_bytes) for coding in reversed(self.codings)]
        self.received += len(block)
        _check_size(self.received, self._max_bytes)
        for stream in self._streams:
            block = stream.decompress(block)
        self._body.write(block)

    def check_declared_size(self) -> None:
        _check_size(self.declared or 0, self._max_bytes)

    @property
    def body(self) -> bytes:
        return self._body.getvalue()

    @property
    def size(self) -> int:
        return self._body.tell()

    @property
    def declared(self) -> int | None:
        """The Content-Length, where that is what marks the end."""
        length = self.fields.get("content-length", "").partition(",")[0]
        return int(length) if length.isdecimal() and len(length) < 20 and not self.is_chunked else None

    @property
    def is_chunked(self) -> bool:
        return "chunked" in self.fields.get("transfer-encoding", "").lower()

    @property
    def codings(self) -> list[str]:
        named = [coding.strip() for coding in self.fields.get("content-encoding", "").lower().split(",")]
        # Like browsers, pass over labels that are no compression at all, such as "UTF-8" or "none".
        codings = [coding for coding in named if coding in ("gzip", "x-gzip", "deflate")]
        if len(codings) > 2 or not {"br", "zstd", "compress"}.isdisjoint(named):
            raise ConnectionFailedError("A resposta veio em uma compressão que não foi pedida.", transient=False)
        return codings

    @property
    def stream_has_ended(self) -> bool:
        """Whether the body is compressed and has reached the end that it marks itself."""
        return bool(self._streams) and all(stream.has_ended for stream in self._streams)


class _Compressed:
    """zlib, within the cap. libcurl's decoder refuses several members or padding, and urllib3's accepts a cut."""

    def __init__(self, coding: str, max_bytes: int) -> None:
        self._coding, self._max_bytes = coding, max_bytes
        self._member: zlib._Decompress | None = None
        self._size = 0

    @property
    def has_ended(self) -> bool:
        return bool(self._member and self._member.eof)

    def decompress(self, block: bytes) -> bytes:
        pieces = []
        while block:
            if self._member is None or (self._member.eof and block[0] == _GZIP_FIRST_BYTE):
                # Some servers leave the zlib wrapper off "deflate".
                bare = self._coding == "deflate" and block[0] & 0x0F != zlib.DEFLATED
                self._member = zlib.decompressobj(-zlib.MAX_WBITS if bare else zlib.MAX_WBITS | 32)
            elif self._member.eof:
                break  # Padding after the end.
            pieces.append(self._member.decompress(block, self._max_bytes - self._size + 1))
            self._size += len(pieces[-1])
            _check_size(self._size, self._max_bytes)
            block = self._member.unused_data
        return b"".join(pieces)


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        limit = f"{max_bytes / 2**20:.0f} MB" if max_bytes >= 2**20 else f"{max_bytes} bytes"
        raise TooLargeError(f"A resposta passa do limite de {limit}.")
