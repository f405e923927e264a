"""Zstandard. Making a context costs nearly as much as compressing a page, so idle ones are kept for any thread."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from zstandard import ZstdCompressor, ZstdDecompressor

_Context = TypeVar("_Context")
_new_compressor = partial(ZstdCompressor, level=1)
_compressors: list[ZstdCompressor] = []
_decompressors: list[ZstdDecompressor] = []


def pack(data: bytes) -> bytes:
    compressor = _take(_compressors, _new_compressor)
    packed = compressor.compress(data)
    _compressors.append(compressor)
    return bytes(memoryview(packed))  # the library's own result keeps as much memory as `data` takes


def unpack(data: bytes | memoryview) -> bytes:
    decompressor = _take(_decompressors, ZstdDecompressor)
    unpacked = decompressor.decompress(data)
    _decompressors.append(decompressor)
    return unpacked


def _take(idle: list[_Context], make: Callable[[], _Context]) -> _Context:
    try:
        return idle.pop()
    except IndexError:
        return make()
