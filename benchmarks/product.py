"""DATTA as users run it: `datta up`, driven through the API."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from benchmarks.measures import Cost, cpu_seconds, pss_megabytes
from benchmarks.nginx import BASE
from datta.cli.arguments import default_process_count
from tests.support.stack import Stack
from tests.support.waiting import wait_until

POLL_SECONDS = 0.02
PATIENCE = 900
RAISED = {"DATTA_HOST_RATE": "100000", "DATTA_MAX_PAGES_LIMIT": "1000000", "DATTA_MANUAL_SYNCS_PER_HOUR": "100000"}


@contextmanager
def running(workers: int | None = None, **settings: str) -> Iterator["Datta"]:
    settings = RAISED | {"DATTA_RETRY_DELAY": ""} | settings  # empty means the default
    with Stack(workers=workers or default_process_count(), **settings) as stack:
        yield Datta(stack)


class Datta:
    def __init__(self, stack: Stack) -> None:
        self.stack, self.api = stack, stack.api
        self.context = self.api.post("contexts/", name="Benchmark").json()["id"]
        self.source: int | None = None
        self._empty_mb = self.database_megabytes()

    def register(self, url: str, **fields: Any) -> int:
        answer = self.api.post("connections/", url=url, context=self.context, **fields)
        answer.raise_for_status()
        return int(answer.json()["id"])

    def sync(self, source: int, *, first: bool = False) -> dict[str, Any]:
        """From the request until the API shows the sync closed."""
        if first:
            sync_id = self.api.get(f"connections/{source}/syncs/").json()["results"][0]["id"]
        else:
            sync_id = self.api.post(f"connections/{source}/sync/").json()["sync_id"]
        return self.wait_for_sync(sync_id)

    def wait_for_sync(self, sync_id: int) -> dict[str, Any]:
        def ended() -> Any:
            sync = self.api.get(f"syncs/{sync_id}/", wait=50).json()
            return sync["status"] != "RUNNING" and sync

        sync = wait_until(ended, PATIENCE, interval=POLL_SECONDS)
        if sync["status"] not in ("COMPLETED", "NO_CHANGES"):
            raise RuntimeError(f"The sync ended {sync['status']}: {sync['error']}")
        return dict(sync)

    def sync_portal(self) -> None:
        """The first time registers it."""
        first = self.source is None
        self.source = self.source or self.register(f"{BASE}/index.html", max_pages=1_000_000)
        self.sync(self.source, first=first)

    def check(self) -> Cost:
        last_change = self.ask("SELECT coalesce(max(id), 0) FROM ingestion_change")
        cost = self.measure(self.sync_portal)
        after = self.measure(self.wait_for_passes)
        cost.more = {
            "searchable_and_linked_s": after.wall_s,
            "background_cpu_s": after.cpu_s,
            "at_rest_mb": pss_megabytes(self.processes()),
            "disk_mb": self.database_megabytes() - self._empty_mb,
        }
        for change in self.api.results("changes/", baseline="false"):
            if change["id"] > last_change:
                cost.alerts[change["url"].removeprefix(BASE)] = json.dumps(change["provisions"])
        return cost

    def measure(self, action: Callable[[], object]) -> Cost:
        done, peaks = threading.Event(), [pss_megabytes(self.processes())]

        def sample() -> None:
            while not done.wait(2):  # reading every process's memory map is not free
                peaks.append(pss_megabytes(self.processes()))

        threading.Thread(target=sample, daemon=True).start()
        cpu, start = cpu_seconds(self.processes()), time.monotonic()
        action()
        wall_s, cpu_s = time.monotonic() - start, cpu_seconds(self.processes()) - cpu
        done.set()
        return Cost(wall_s, cpu_s, max(*peaks, pss_megabytes(self.processes())))

    @contextmanager
    def paused(self, role: str) -> Iterator[None]:
        processes = self.stack.descendants(role)
        for process in processes:
            process.suspend()
        try:
            yield
        finally:
            for process in processes:
                process.resume()

    def processes(self) -> list[psutil.Process]:
        return [psutil.Process(self.stack.process.pid), *self.stack.descendants()]

    def ask(self, query: str, *values: object) -> Any:
        with self.stack.database() as database:
            cursor = database.execute(query, values or None)
            return cursor.fetchone()[0] if cursor.description else None

    def wait_for(self, query: str, *values: object) -> None:
        wait_until(lambda: self.ask(query, *values), PATIENCE, interval=0.25, message=query)

    def wait_for_index(self) -> None:
        self.wait_for("SELECT NOT EXISTS (SELECT FROM ingestion_document WHERE NOT indexed)")

    def wait_for_passes(self) -> None:
        self.wait_for_index()
        self.wait_for_norms()

    def wait_for_norms(self) -> None:
        self.wait_for("SELECT NOT EXISTS (SELECT FROM norms_pendinganalysis WHERE document_id > 0)")

    def wait_for_syncs(self) -> None:
        self.wait_for("SELECT NOT EXISTS (SELECT FROM monitor_run WHERE status = 'RUNNING')")

    def database_megabytes(self) -> float:
        return float(self.ask("SELECT pg_database_size(current_database())")) / 1e6
