"""Brings up a whole DATTA on one home, in order: services, schema, then the processes that compose also runs."""

import errno
import hashlib
import http.client
import socket
import sys
import tempfile
from collections.abc import Mapping
from importlib.metadata import version

from datta import home as homes
from datta.config import Config
from datta.embedded import pidfiles, postgres, valkey
from datta.embedded.children import Program
from datta.embedded.supervisor import Supervisor
from datta.errors import SetupError
from datta.packages import own_files, python

LOOPBACK = "127.0.0.1"


class Stack:
    def __init__(self, supervisor: Supervisor, config: Config, env: Mapping[str, str], port: int) -> None:
        self._supervisor = supervisor
        self._config = config
        # Bound here and lent to the web server: a busy port is found at once, and a restart refuses no client.
        self._listener = supervisor.resources.enter_context(listen(port))
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{self.port}"
        homes.site_url_file(config.home).write_text(self.url)
        supervisor.resources.callback(homes.site_url_file(config.home).unlink, missing_ok=True)
        self._env = {
            **env,
            "DATTA_HOME": str(config.home),
            "DATTA_BASE_URL": env.get("DATTA_BASE_URL") or self.url,
            "PYTHONUNBUFFERED": "1",
            "SPT_NOENV": "1",  # naming a process must not erase its environment from `ps`
        }

    def start_services(self) -> None:
        if self._config.embedded_redis:
            valkey.start(self._supervisor, self._config.servers_dir)
        if self._config.embedded_database:
            postgres.Postgres(self._supervisor, self._config.servers_dir).start()

    def prepare(self) -> None:
        """Migrate, unless this very code has already prepared the embedded database and nothing outside can be down."""
        stamp = postgres.prepared_stamp(self._config.home)
        embedded = self._config.embedded_database and self._config.embedded_redis
        fingerprint = _code_fingerprint()
        if embedded and stamp.exists() and stamp.read_text() == fingerprint:
            return
        print("Preparando o banco de dados…", flush=True)
        self.run("prepare", python("datta", "prepare"))
        if embedded:
            stamp.write_text(fingerprint)

    def start_processes(self, workers: int) -> None:
        descriptor = self._listener.fileno()
        argv = python("datta.cli.launcher", str(descriptor), str(workers))
        launcher = Program(pidfiles.LAUNCHER, argv, env=self._env, descriptors=[descriptor], drains=True)
        self._supervisor.start(launcher).wait_ready(self._web_answers)

    def run(self, role: str, argv: list[str]) -> None:
        """Run a program to its end. If it fails, what it said becomes the cause."""
        with tempfile.TemporaryFile("w+") as errors:
            child = self._supervisor.run(Program(role, argv, env=self._env, stderr=errors.fileno()))
            errors.seek(0)
            said = errors.read()
        if child.wait():
            raise SetupError(said.strip().removeprefix("datta: ") or child.failure())
        sys.stderr.write(said)

    def _web_answers(self) -> bool:
        connection = http.client.HTTPConnection(LOOPBACK, self.port, timeout=2)
        try:
            connection.request("HEAD", "/")
            connection.getresponse()
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()
        return True


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port), backlog=1024)
    except OSError as error:
        cause = "já está em uso" if error.errno == errno.EADDRINUSE else "não é permitida a este usuário"
        raise SetupError(f"A porta {port} {cause}. Escolha outra com `datta up --port NÚMERO`.") from error


def _code_fingerprint() -> str:
    migrations = own_files("migrations/*.py")
    versions = [version(name) for name in ("datta-monitor", "django", "django-celery-beat")]
    return hashlib.sha256(repr([versions, [path.read_bytes() for path in migrations]]).encode()).hexdigest()
