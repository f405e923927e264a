"""changedetection.io: a server, with its scheduler paused, driven through its API. Alerts come to a webhook."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import requests

from benchmarks.measures import Cost, cpu_seconds, disk_megabytes, pss_megabytes
from benchmarks.nginx import BASE, is_listening
from benchmarks.peers import SELECTOR, environment
from tests.support.origin import Origin, Response
from tests.support.waiting import wait_until

PACKAGE = "changedetection.io"
PORT = 5000
PATIENCE = 900
SETTINGS = {
    "FETCH_WORKERS": "5",
    "WORKER_MAX_JOBS": "100000",
    "LOGGER_LEVEL": "ERROR",
    "DISABLE_VERSION_CHECK": "true",
    "ALLOW_IANA_RESTRICTED_ADDRESSES": "true",
}


@contextmanager
def running(venvs: Path, work: Path, paths: list[str]) -> Iterator["Changedetection"]:
    state = work / "state"
    state.mkdir(parents=True)
    command = [
        str(venvs / PACKAGE / "bin" / PACKAGE),
        "-d",
        str(state),
        "-h",
        "127.0.0.1",
        "-p",
        str(PORT),
        "-P",
        "true",
    ]
    for number, path in enumerate(paths):
        command += ["-u", BASE + path, f"-u{number}", json.dumps({"include_filters": [SELECTOR]})]
    env = environment(work) | SETTINGS
    with (
        Origin() as receiver,
        (work / "log").open("w") as log,
        subprocess.Popen(command, env=env, cwd=work, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: is_listening(PORT), PATIENCE)
            yield Changedetection(psutil.Process(process.pid), state, receiver)
        finally:
            process.kill()


class Changedetection:
    def __init__(self, process: psutil.Process, state: Path, receiver: Origin) -> None:
        self.process, self.state, self.receiver = process, state, receiver
        settings = json.loads((state / "changedetection.json").read_text())["settings"]
        self.key = settings["application"]["api_access_token"]
        hook = receiver.handle("/", lambda request: Response())
        self.ask("api/v1/notifications", "PUT", json={"notification_urls": [hook.replace("http:", "post:")]})

    def ask(self, path: str, method: str = "GET", **options: Any) -> Any:
        answer = requests.request(method, f"http://127.0.0.1:{PORT}/{path}", headers={"x-api-key": self.key}, **options)
        answer.raise_for_status()
        return answer.json()

    def check(self) -> Cost:
        """From the request until no watch is queued or running. Its alerts are awaited off the clock."""
        before = self.ask("api/v1/watch")
        self.receiver.log.clear()
        time.sleep(1.1)  # it tells its checks apart by whole seconds
        cpu, start = cpu_seconds([self.process]), time.monotonic()
        self.ask("api/v1/watch?recheck_all=1")
        after = before
        while any(watch["last_checked"] == before[key]["last_checked"] for key, watch in after.items()):
            wait_until(self._is_idle, PATIENCE, interval=0.25)
            wall_s, cpu_s = time.monotonic() - start, cpu_seconds([self.process]) - cpu
            after = self.ask("api/v1/watch")
            if wall_s > PATIENCE:
                raise RuntimeError(f"{PACKAGE} left some URLs unchecked")
        if errors := [watch["last_error"] for watch in after.values() if watch["last_error"]]:
            raise RuntimeError(f"{PACKAGE} failed on {len(errors)} URLs: {errors[0]}")
        changed = sum(watch["last_changed"] != before[key]["last_changed"] for key, watch in after.items())
        wait_until(lambda: len(self.receiver.log) >= changed, PATIENCE)
        texts = [request.body.decode() for request in self.receiver.log]
        alerts = {text.split(BASE, 1)[1].split()[0]: text for text in texts}
        return Cost(wall_s, cpu_s, pss_megabytes([self.process]), alerts, {"disk_mb": disk_megabytes(self.state)})

    def _is_idle(self) -> bool:
        if self.ask("worker-health")["worker_status"]["running_uuids"]:
            return False
        return not self.ask("queue-status?limit=1")["queue_size"]
