"""Threads that work through each host's jobs, so that a slow URL or a waiting host holds a thread, not a process."""

import threading
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from monitor.collectors.source_client import is_awaited
from monitor.engine.fetch.download import Step, download
from monitor.models import Job

THREADS_PER_HOST = 2
MOST_THREADS_PER_HOST = 8  # reached only while the other threads wait for slow answers
SLOW_SECONDS = 0.25


@dataclass
class Host:
    waiting: deque[Job] = field(default_factory=deque)
    busy_since: dict[object, float] = field(default_factory=dict)  # one entry for each thread


class HostThreads:
    def __init__(
        self,
    ) -> None:
        self._hosts: dict[str, Host] = {}
        self._results: list[Step] = []
        self._changed = threading.Condition()

    def add(self, jobs: Iterable[Job]) -> None:
        """Also starts more threads for a host that answers slowly, so call it often."""
        with self._changed:
            for job in jobs:
                self._hosts.setdefault(job.host, Host()).waiting.append(job)
            long_ago = time.monotonic() - SLOW_SECONDS
            for name, host in self._hosts.items():
                # More threads would not help while one is waiting for the host's pace.
                slow = 0 if is_awaited(name) else sum(since < long_ago for since in host.busy_since.values())
                missing = min(THREADS_PER_HOST + slow, MOST_THREADS_PER_HOST) - len(host.busy_since)
                for _ in range(min(missing, len(host.waiting))):
                    key = object()
                    host.busy_since[key] = time.monotonic()
                    threading.Thread(target=self._work_through, args=(name, host, key), daemon=True).start()

    def collect(self, seconds: float) -> list[Step]:
        """The results that come within this time, or until all work is done."""
        with self._changed:
            self._changed.wait_for(lambda: not self._hosts, seconds)
            results, self._results = self._results, []
            return results

    def withdraw(self, host_name: str | None = None) -> list[Job]:
        """Take back the jobs not yet started, of one host or of all."""
        with self._changed:
            queues = [host.waiting for name, host in self._hosts.items() if host_name in (None, name)]
            return [queue.popleft() for queue in queues for _ in range(len(queue))]

    def hosts_with_waiting(self, at_least: int) -> list[str]:
        with self._changed:
            return [name for name, host in self._hosts.items() if len(host.waiting) >= at_least]

    def ages(self) -> list[float]:
        """For how many seconds each thread has been on its present job."""
        with self._changed:
            now = time.monotonic()
            return [now - since for host in self._hosts.values() for since in host.busy_since.values()]

    @property
    def is_idle(self) -> bool:
        with self._changed:
            return not self._hosts and not self._results

    def _work_through(self, name: str, host: Host, key: object) -> None:
        while job := self._next(name, host, key):
            result = download(job)
            with self._changed:
                self._results.append(result)

    def _next(self, name: str, host: Host, key: object) -> Job | None:
        with self._changed:
            if host.waiting:
                host.busy_since[key] = time.monotonic()
                return host.waiting.popleft()
            del host.busy_since[key]
            if not host.busy_since:
                del self._hosts[name]
                self._changed.notify()
            return None
