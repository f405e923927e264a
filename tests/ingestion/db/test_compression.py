import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from zstandard import ZstdError

from ingestion.db.compression import pack, unpack


def test_threads_do_not_mix_their_bytes():
    pages = [random.Random(seed).randbytes(seed * 50) * 100 for seed in range(64)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda page: unpack(pack(page)), pages)) == pages


def test_damaged_bytes_do_not_spoil_the_next_ones():
    packed = pack(b"Art. 1" * 1000)
    with pytest.raises(ZstdError):
        unpack(packed[:-3])
    assert unpack(packed) == b"Art. 1" * 1000
