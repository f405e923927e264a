"""What a check cost."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

Figures = dict[str, Any]


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    alerts: dict[str, str] = field(default_factory=dict)  # URL path → what was said of it
    more: Figures = field(default_factory=dict)


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """Children that have ended count in their parent."""
    return sum(sum(times[:4]) for times in _read(processes, "cpu_times"))


def pss_megabytes(processes: Iterable[psutil.Process]) -> float:
    return sum(memory.pss for memory in _read(processes, "memory_full_info")) / 1e6


def disk_megabytes(folder: Path) -> float:
    return sum(file.stat().st_blocks for file in folder.rglob("*")) * 512 / 1e6


def medians(repetitions: Sequence[Any]) -> Any:
    if isinstance(repetitions[0], dict):
        return {name: medians([figures[name] for figures in repetitions]) for name in repetitions[0]}
    return round(statistics.median(repetitions), 2)


def _read(processes: Iterable[psutil.Process], method: str) -> Iterable[Any]:
    for process in processes:
        try:
            yield getattr(process, method)()
        except psutil.NoSuchProcess:
            continue
