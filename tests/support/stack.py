"""A real `datta up`, driven from outside as its users drive it."""

import contextlib
import ctypes
import re
import signal
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path
from urllib.parse import urljoin

import psutil
import psycopg
import requests

from datta import config
from datta import home as homes
from datta.demo import launch as demo
from datta.embedded import pidfiles
from tests.support.services import environment
from tests.support.waiting import wait_until

DATTA = [sys.executable, "-m", "datta"]


def living(processes):
    """Those of the psutil processes that still run. A zombie only waits for its parent, or for init."""

    def runs(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(runs, processes))


def _end_with_parent():
    """Even a killed pytest leaves no stack running. The parent is a thread: start stacks from the main one."""
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGTERM)


class Api:
    """Paths are relative to /api/v1/ and keyword arguments are the JSON body (the query, for `get`)."""

    def __init__(self, url, token):
        self.root = f"{url}/api/v1/"
        self.session = requests.Session()
        self.session.trust_env = False
        # No keep-alive: a connection that the server has just closed for idleness would fail a test at random.
        self.session.headers.update({"Authorization": f"Token {token}", "Connection": "close"})

    def request(self, method, path, **options):
        return self.session.request(method, urljoin(self.root, path), timeout=60, **options)

    def get(self, path, /, **query):
        return self.request("GET", path, params=query)

    def post(self, path, body=None, /, **fields):
        return self.request("POST", path, json=fields if body is None else body)

    def patch(self, path, body=None, /, **fields):
        return self.request("PATCH", path, json=fields if body is None else body)

    def results(self, path, /, **query):
        """Every row of a list, across its pages."""
        page = self.get(path, page_size=100, **query).json()
        rows = page["results"]
        while page["next"]:
            page = self.get(page["next"]).json()
            rows += page["results"]
        return rows

    def wait_for_sync(self, sync_id, timeout=60):
        def closed():
            sync = self.get(f"syncs/{sync_id}/").json()
            return sync["status"] != "RUNNING" and sync

        return wait_until(closed, timeout, interval=0.1, message=f"sync {sync_id} to close")


class Stack:
    """`with Stack("--demo", DATTA_HOST_RATE="5") as stack`: options of `up`, then environment variables."""

    def __init__(self, *options, home=None, workers=1, **settings):
        self._folder = tempfile.TemporaryDirectory(prefix="datta-stack-", ignore_cleanup_errors=True)
        self._output = Path(self._folder.name, "output.log")
        self._options = ["--workers", str(workers), *options]
        self.home = Path(home or Path(self._folder.name, "home"))
        self._up_env = environment(self.home, **settings)
        self.env = demo.environment(self._up_env) if "--demo" in options else self._up_env
        self.port = 0
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception):
        self.stop()
        self._folder.cleanup()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        """What the latest start and its children have printed."""
        return self._output.read_text()

    def start(self):
        """Start, or start again on the same home and port, and wait until /healthz answers 200."""
        with self._output.open("w") as output:
            argv = [*DATTA, "up", "--port", str(self.port), *self._options]
            self.process = subprocess.Popen(
                argv, env=self._up_env, stdout=output, stderr=output, preexec_fn=_end_with_parent
            )
        self.port = int(wait_until(self._announced, 180)[1])
        wait_until(self.healthy, 90, interval=0.25)
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.wait(60)

    def healthy(self):
        with contextlib.suppress(requests.ConnectionError, requests.Timeout):
            return Api(self.url, "").request("GET", "/healthz").status_code == 200
        return False

    def run(self, *arguments, check=True):
        """Run a `datta` command against this stack; returns the CompletedProcess."""
        result = subprocess.run([*DATTA, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    @cached_property
    def api(self):
        """A client with a token of the user `admin`."""
        return self.api_as("admin")

    def api_as(self, user):
        return Api(self.url, self.run("token", user).stdout.strip())

    def database(self):
        return psycopg.connect(config.load(self.env).database_url, autocommit=True)

    def pid(self, role):
        """Roles: postgres, valkey, web, beat, fetch, ingest, control, watchdog, launcher and guardian."""
        return pidfiles.read_pid(homes.run_dir(Path(self.env["DATTA_HOME"])) / f"{role}.pid")

    def descendants(self, role=None):
        """The processes under a role (a worker's pool, say), or under `datta up` itself."""
        return psutil.Process(self.pid(role) if role else self.process.pid).children(recursive=True)

    def _announced(self):
        assert self.process.poll() is None, self.output
        return re.search(r"no ar em http://127\.0\.0\.1:(\d+)", self.output)
