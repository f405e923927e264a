"""How cost grows: with workers, with pages and with time."""

import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import nginx, product
from benchmarks.measures import Cost, Figures, medians, pss_megabytes
from benchmarks.portal import Portal, page

IDLE_SECONDS = 60
BACKLOG_SECONDS = 20


def scaling(options: Namespace) -> Figures:
    """One process of each worker against two, and a first capture of ten times the pages."""
    one, two = (medians([_with_processes(options, count) for _ in range(options.repeat)]) for count in (1, 2))
    small, large = (_first_capture(options, pages) for pages in (options.pages // 2, options.pages * 5))
    return {
        **{name: {"one_s": one[name], "two_s": two[name], "speed_up": one[name] / two[name]} for name in one},
        "small": {"pages": options.pages // 2, "wall_s": small.wall_s, "peak_mb": small.peak_mb},
        "large": {"pages": options.pages * 5, "wall_s": large.wall_s, "peak_mb": large.peak_mb},
        "ten_times_the_pages_cost": large.wall_s / small.wall_s,
    }


def backlog(options: Namespace, pages: int = 100_000) -> Figures:
    """What it costs to work through a long queue at one host, at the default rate."""
    with _served(options, 1) as portal, product.running(DATTA_HOST_RATE="") as datta:
        links = "".join(f'<p><a href="{next(iter(portal.laws))}?{n}">Lei {n}</a></p>' for n in range(pages))
        (portal.www / "index.html").write_text(page("Leis", links))
        datta.register(f"{nginx.BASE}/index.html", max_pages=pages + 1)
        datta.wait_for("SELECT count(*) > 10 FROM monitor_check")
        datta.wait_for_index()
        cpu_s = datta.measure(lambda: time.sleep(BACKLOG_SECONDS)).cpu_s
        waiting = datta.ask("SELECT count(*) FROM monitor_job")
        return {"waiting": waiting, "percent_of_a_core": 100 * cpu_s / BACKLOG_SECONDS}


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
                datta.sync_portal()
            workers = [process for role in ("fetch", "ingest", "control") for process in datta.stack.descendants(role)]
            return pss_megabytes(workers), datta.database_megabytes(), datta.ask("SELECT count(*) FROM monitor_check")

        (warm_mb, disk_before, first), (end_mb, disk_after, last) = after(3), after(checks // options.pages)
        return {
            "checks": last - first,
            "workers_before_mb": warm_mb,
            "workers_after_mb": end_mb,
            "bytes_per_unchanged_check": (disk_after - disk_before) * 1e6 / (last - first),
        }


def _first_capture(options: Namespace, pages: int) -> Cost:
    with _served(options, pages), product.running() as datta:
        return datta.measure(datta.sync_portal)


def _with_processes(options: Namespace, count: int) -> Figures:
    """A whole first capture; then ingestion alone, of an amendment to every law that is already downloaded."""
    with _served(options, options.pages) as portal, product.running(count) as datta:
        first_capture = datta.measure(datta.sync_portal)
        datta.wait_for_index()
        portal.amend(fraction=1)
        with datta.paused("ingest"):
            sync = datta.api.post(f"connections/{datta.source}/sync/").json()["sync_id"]
            datta.wait_for("SELECT count(*) = %s FROM monitor_job WHERE stage = 'ingest'", options.pages)
            start = time.monotonic()
        datta.wait_for_sync(sync)
        return {"first_capture": first_capture.wall_s, "ingestion": time.monotonic() - start}


@contextmanager
def _served(options: Namespace, pages: int) -> Iterator[Portal]:
    with tempfile.TemporaryDirectory() as work:
        portal = Portal(Path(work, "www"), pages, options.seed)
        with nginx.serving(portal.www):
            yield portal
