"""Loaded by every Python process of a stack that has this folder on its PYTHONPATH."""

import os
import signal
import sys

from ingestion.db import compression

_pack, _unpack, _alarm = compression.pack, compression.unpack, signal.alarm


def _survive(data, mark):
    """The process dies, as it would of a fault in native code, on bytes that carry the mark."""
    if mark in data:
        os.kill(os.getpid(), signal.SIGKILL)
    return data


compression.pack = lambda data: _pack(_survive(data, b"KILLS-FETCH"))
compression.unpack = lambda data: _survive(_unpack(data), b"KILLS-INGEST")

if sys.argv[0] == "-c":  # a file reader, whose patience is two minutes
    signal.alarm = lambda seconds: _alarm(min(seconds, 3))
