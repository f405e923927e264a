"""Timing one thing that a user does, through the admin, the API or a command."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import requests

from benchmarks.measures import Figures, cpu_seconds, medians
from benchmarks.product import Datta
from benchmarks.screens import logged_in

REPEATS = 5


class Stopwatch:
    """`figures` holds, by name, wall seconds and the CPU seconds of the whole stack and of the commands run."""

    def __init__(self, datta: Datta) -> None:
        self.datta = datta
        self.figures: Figures = {}

    @contextmanager
    def timing(self, name: str) -> Iterator[Figures]:
        figures = self.figures[name] = {}
        cpu, start = self._cpu_seconds(), time.perf_counter()
        yield figures
        figures |= {"wall_s": time.perf_counter() - start, "cpu_s": self._cpu_seconds() - cpu}

    def once(self, name: str, request: Callable[[], requests.Response]) -> requests.Response:
        with self.timing(name) as figures:
            answer = request()
        answer.raise_for_status()
        figures["mb"] = len(answer.content) / 1e6
        return answer

    def repeated(self, name: str, request: Callable[[], requests.Response]) -> None:
        """For what is quick: the median, in wall milliseconds."""
        rounds = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            answer = request()
            rounds.append({"wall_ms": 1000 * (time.perf_counter() - start)})
            answer.raise_for_status()
        self.figures[name] = medians(rounds)

    def command(self, name: str, *arguments: object) -> None:
        with self.timing(name):
            self.datta.stack.run(*arguments)

    def page(self, path: str) -> requests.Response:
        return self._browser.get(f"{self.datta.stack.url}/admin/{path}")

    def submit(self, path: str, **form: Any) -> requests.Response:
        form["csrfmiddlewaretoken"] = self._browser.cookies["csrftoken"]
        return self._browser.post(f"{self.datta.stack.url}/admin/{path}", form)

    def log_in(self) -> None:
        self.page("").raise_for_status()

    @cached_property
    def _browser(self) -> requests.Session:
        return logged_in(self.datta.stack)

    def _cpu_seconds(self) -> float:
        own = os.times()
        return cpu_seconds(self.datta.processes()) + own.children_user + own.children_system
