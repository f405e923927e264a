"""Gives the memory that a task freed back to the system. The GNU C library would keep it for the process."""

import ctypes
from typing import Any

from celery import signals

from monitor.common.garbage import free_last_batch

_C_LIBRARY = ctypes.CDLL(None)
_M_ARENA_MAX = -8


def give_back_after_tasks() -> None:
    if hasattr(_C_LIBRARY, "malloc_trim"):
        _C_LIBRARY.mallopt(_M_ARENA_MAX, 1)  # each thread would get a heap of its own, whose end is never trimmed
        signals.task_postrun.connect(_give_back)


def _give_back(**_: Any) -> None:
    free_last_batch()
    _C_LIBRARY.malloc_trim(0)
