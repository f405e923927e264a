"""How cost grows: with workers, with pages and with time."""

import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import nginx, product
from benchmarks.measures import Cost, Figures, pss_megabytes
from benchmarks.portal import Portal

IDLE_SECONDS = 60


def scaling(options: Namespace) -> Figures:
    """First captures: with one and two processes of each worker, and of ten times the pages."""
    one, two = (_first_capture(options, options.pages, workers) for workers in (1, 2))
    small, large = (_first_capture(options, pages) for pages in (options.pages // 2, options.pages * 5))
    return {
        "one_process_s": one.wall_s,
        "two_processes_s": two.wall_s,
        "speed_up": one.wall_s / two.wall_s,
        "small": {"pages": options.pages // 2, "wall_s": small.wall_s, "peak_mb": small.peak_mb},
        "large": {"pages": options.pages * 5, "wall_s": large.wall_s, "peak_mb": large.peak_mb},
        "ten_times_the_pages_cost": large.wall_s / small.wall_s,
    }


def idle(options: Namespace) -> Figures:
    with product.running() as datta:
        time.sleep(10)
        cpu_s = datta.measure(lambda: time.sleep(IDLE_SECONDS)).cpu_s
        return {"percent_of_a_core": 100 * cpu_s / IDLE_SECONDS, "pss_mb": pss_megabytes(datta.processes())}


def endurance(options: Namespace, checks: int = 100_000) -> Figures:
    """Worker memory and database growth over unchanged checks."""
    with _served(options, options.pages), product.running() as datta:
        datta.check()

        def after(syncs: int) -> tuple[float, float, int]:
            for _ in range(syncs):
                datta.sync(datta.source or 0)
            workers = [process for role in ("fetch", "ingest", "control") for process in datta.stack.descendants(role)]
            return pss_megabytes(workers), datta.database_megabytes(), datta.ask("SELECT count(*) FROM monitor_check")

        (warm_mb, disk_before, first), (end_mb, disk_after, last) = after(3), after(checks // options.pages)
        return {
            "checks": last - first,
            "workers_before_mb": warm_mb,
            "workers_after_mb": end_mb,
            "bytes_per_unchanged_check": (disk_after - disk_before) * 1e6 / (last - first),
        }


def _first_capture(options: Namespace, pages: int, workers: int | None = None) -> Cost:
    with _served(options, pages), product.running(workers) as datta:
        url = f"{nginx.BASE}/index.html"
        return datta.measure(lambda: datta.sync(datta.register(url, max_pages=pages + 1), first=True))


@contextmanager
def _served(options: Namespace, pages: int) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as work, nginx.serving(Portal(Path(work, "www"), pages, options.seed).www):
        yield
