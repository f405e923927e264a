import os
import shutil
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NoReturn, Self

from datta import home as homes
from datta.embedded import pidfiles
from datta.embedded.children import Child, Program, drain, watch
from datta.errors import SetupError


class HomeInUseError(SetupError):
    """Another process supervises this home."""


class Supervisor:
    """Owns a home while its `with` block lasts. Nothing that it started outlives the block, or this process."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.resources = ExitStack()  # closed after the last child has stopped
        self._run_dir = homes.run_dir(home)
        self._children: list[Child] = []

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            for folder in (self.home, self._run_dir, self.home / "logs"):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            resources.callback(os.close, self._claim_home())
            pidfiles.end(self._run_dir / f"{pidfiles.GUARDIAN}.pid")
            pidfiles.end_servers(self._run_dir)
            sockets = homes.socket_dir(self.home)
            sockets.mkdir(mode=0o700, exist_ok=True)
            # The sockets ask for no password, so this folder is their whole protection.
            homes.socket_dir(self.home).chmod(0o700)
            if sockets != self._run_dir:
                resources.callback(shutil.rmtree, sockets, ignore_errors=True)
            self._start_guardian(resources)
            self.resources = resources.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self.resources:
            try:
                with suppress(KeyboardInterrupt):  # a second Ctrl-C means "do not wait"
                    drain(self._children)
            finally:
                pidfiles.end_servers(self._run_dir)
                for child in self._children:
                    child.send(signal.SIGKILL)
                    child.wait()

    def start(self, program: Program) -> Child:
        child = Child(program, self._run_dir)
        self._children.append(child)
        return child

    def run(self, program: Program) -> Child:
        child = self.start(program)
        child.wait()
        self._children.remove(child)
        return child

    def log_of(self, role: str) -> Path:
        return self.home / "logs" / f"{role}.log"

    def watch(self) -> NoReturn:
        watch(self._children)

    def _claim_home(self) -> int:
        path = self._run_dir / "up.lock"
        if (lock := pidfiles.try_lock(path)) is None:
            raise HomeInUseError(
                f"O DATTA já está em execução em {self.home} (processo {pidfiles.read_pid(path)}). "
                "Encerre-o ou use outro DATTA_HOME."
            )
        pidfiles.record_own_pid(lock)
        return lock

    def _start_guardian(self, resources: ExitStack) -> None:
        reader, writer = os.pipe()
        resources.callback(os.close, reader)
        resources.callback(os.close, writer)
        # `read` returns when this process, the pipe's only writer, is gone. A shell waits in less memory than Python.
        ending = [sys.executable, "-I", "-S", pidfiles.__file__, str(self._run_dir)]
        argv = ["/bin/sh", "-c", 'read -r _; exec "$@"', pidfiles.GUARDIAN, *ending]
        self.start(Program(pidfiles.GUARDIAN, argv, stdin=reader))
