import zstandard


def pack(data: bytes) -> bytes:
    return zstandard.compress(data, level=1)


def unpack(data: bytes | memoryview) -> bytes:
    return zstandard.decompress(data)
