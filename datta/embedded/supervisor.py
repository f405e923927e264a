"""Starts the processes of one home, restarts those that die, and stops them all."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from datta import home as homes
from datta.embedded import pidfiles
from datta.errors import SetupError

_DRAIN_SECONDS = 8.0
_LONGEST_BACK_OFF = 30.0
_STABLE_AFTER = 60.0
_LOG_LIMIT = 10 * 1024 * 1024


@dataclass(frozen=True)
class Program:
    role: str
    argv: Sequence[str | Path]
    env: Mapping[str, str] | None = None
    user: pwd.struct_passwd | None = None
    descriptors: Sequence[int] = ()
    stdin: int = subprocess.DEVNULL
    stderr: int | None = None
    log: Path | None = None  # takes both outputs; without one, they are the supervisor's
    drains: bool = False  # has work in hand to finish on SIGTERM
    before_start: Callable[[], None] | None = None  # runs once no earlier process of this role is alive


class Child:
    def __init__(self, program: Program, run_dir: Path) -> None:
        self.program = program
        self.pid_file = run_dir / f"{program.role}.pid"
        self._back_off = 0.0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        program, user = self.program, self.program.user
        pidfiles.end(self.pid_file)
        if (lock := pidfiles.try_lock(self.pid_file)) is None:
            raise SetupError(f"Um processo anterior ({program.role}) ainda não terminou. Aguarde e tente de novo.")
        with ExitStack() as opened:
            opened.callback(os.close, lock)
            if program.before_start:
                program.before_start()
            output = opened.enter_context(program.log.open(_log_mode(program.log))) if program.log else None
            self._started_at = time.monotonic()
            self.process = subprocess.Popen(
                program.argv,
                env=program.env,
                cwd="/" if user else None,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
                stdin=program.stdin,
                stdout=output,
                stderr=output or program.stderr,
                pass_fds=[lock, *program.descriptors],
                start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops things in order
                preexec_fn=lambda: pidfiles.record_own_pid(lock),
            )

    def revive(self) -> None:
        """Restart the process if it died, waiting longer each time that it dies young."""
        if self.process.poll() is None:
            return
        now = time.monotonic()
        if self._restart_at is None:
            young = now - self._started_at < _STABLE_AFTER
            self._back_off = min(max(self._back_off * 2, 1.0), _LONGEST_BACK_OFF) if young else 1.0
            self._restart_at = now + self._back_off
            _warn(f"{self.failure()} Nova tentativa em {self._back_off:.0f} s.")
            pidfiles.end(self.pid_file)
        elif now >= self._restart_at:
            self._restart_at = None
            try:
                self._start()
            except (SetupError, OSError) as error:  # a full disk, say: the rest keeps running
                self._started_at = now
                _warn(str(error))

    def wait_ready(self, ready: Callable[[], bool]) -> None:
        """No deadline: replaying a long log after a crash takes as long as it takes."""
        while not ready():
            if self.process.poll() is not None:
                raise SetupError(self.failure())
            time.sleep(0.02)

    def failure(self) -> str:
        summary = f"O processo {self.program.role} terminou (código {self.process.returncode})."
        if not (log := self.program.log):
            return summary
        lines = log.read_text(errors="replace").strip().splitlines()[-3:]
        return f"{summary} Veja {log}, que termina em: {' | '.join(lines)}"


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
                    self._drain()
            finally:
                pidfiles.end_servers(self._run_dir)
                for child in self._children:
                    child.process.kill()
                    child.process.wait()

    def start(self, program: Program) -> Child:
        child = Child(program, self._run_dir)
        self._children.append(child)
        return child

    def run(self, program: Program) -> Child:
        """Run a program to its end."""
        child = self.start(program)
        child.process.wait()
        self._children.remove(child)
        return child

    def log_of(self, role: str) -> Path:
        return self.home / "logs" / f"{role}.log"

    def watch(self) -> NoReturn:
        while True:
            for child in self._children:
                child.revive()
            time.sleep(0.25)

    def _claim_home(self) -> int:
        path = self._run_dir / "up.lock"
        if (lock := pidfiles.try_lock(path)) is None:
            raise SetupError(
                f"O DATTA já está em execução em {self.home} (processo {pidfiles.read_pid(path)}). "
                "Encerre-o ou use outro DATTA_HOME."
            )
        pidfiles.record_own_pid(lock)
        return lock

    def _start_guardian(self, resources: ExitStack) -> None:
        reader, writer = os.pipe()
        resources.callback(os.close, reader)
        resources.callback(os.close, writer)
        argv = [sys.executable, "-I", "-S", pidfiles.__file__, str(self._run_dir)]
        self.start(Program(pidfiles.GUARDIAN, argv, stdin=reader))

    def _drain(self) -> None:
        draining = [child for child in self._children if child.program.drains]
        for child in draining:
            child.process.send_signal(signal.SIGTERM)
        deadline = time.monotonic() + _DRAIN_SECONDS
        for child in draining:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))


def _log_mode(log: Path) -> str:
    return "wb" if log.exists() and log.stat().st_size > _LOG_LIMIT else "ab"


def _warn(message: str) -> None:
    with suppress(OSError):  # a closed or full output must not end supervision
        print(f"datta: {message}", file=sys.stderr, flush=True)
