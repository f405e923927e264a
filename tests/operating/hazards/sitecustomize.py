"""Loaded by every Python process of a stack that has this folder on its PYTHONPATH."""

import os
import signal
import sys

import zstandard

_compress, _decompress, _alarm = zstandard.compress, zstandard.decompress, signal.alarm


def _survive(data, mark):
    """The process dies, as it would of a fault in native code, on bytes that carry the mark."""
    if mark in data:
        os.kill(os.getpid(), signal.SIGKILL)
    return data


zstandard.compress = lambda data, **options: _compress(_survive(data, b"KILLS-FETCH"), **options)
zstandard.decompress = lambda data, **options: _survive(_decompress(data, **options), b"KILLS-INGEST")

if sys.argv[0] == "-c":  # a file reader, whose patience is two minutes
    signal.alarm = lambda seconds: _alarm(min(seconds, 3))
