"""Child processes that are restarted when they die and asked to finish when it is time to stop."""

import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Protocol

from datta.embedded import pidfiles
from datta.errors import SetupError

_DRAIN_SECONDS = 8.0
_LONGEST_BACK_OFF = 8.0
_STABLE_AFTER = 60.0
_LOG_LIMIT = 10 * 1024 * 1024


class Process(Protocol):
    pid: int

    def poll(self) -> int | None: ...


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

    def spawn(self, lock: int) -> Process:
        user = self.user
        with ExitStack() as opened:
            output = opened.enter_context(self.log.open(_log_mode(self.log))) if self.log else None
            return subprocess.Popen(
                self.argv,
                env=self.env,
                cwd="/" if user else None,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
                stdin=self.stdin,
                stdout=output,
                stderr=output or self.stderr,
                pass_fds=[lock, *self.descriptors],
                start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops things in order
                preexec_fn=lambda: pidfiles.record_own_pid(lock),
            )


class Child:
    def __init__(self, program: Program, run_dir: Path) -> None:
        self.program = program
        self.pid_file = run_dir / f"{program.role}.pid"
        self._back_off = 0.0
        self._restart_at: float | None = None
        self._start()

    def _start(self) -> None:
        pidfiles.end(self.pid_file)
        if (lock := pidfiles.try_lock(self.pid_file)) is None:
            raise SetupError(f"Um processo anterior ({self.program.role}) ainda não terminou. Aguarde e tente de novo.")
        try:
            if self.program.before_start:
                self.program.before_start()
            self._started_at = time.monotonic()
            self.process = self.program.spawn(lock)
        finally:
            os.close(lock)

    def wait(self, deadline: float = float("inf")) -> int | None:
        """The exit code, or None if the process still runs at that time of the monotonic clock."""
        while (code := self.process.poll()) is None and time.monotonic() < deadline:
            time.sleep(0.02)
        return code

    def send(self, number: signal.Signals) -> None:
        if self.process.poll() is None:
            os.kill(self.process.pid, number)

    def revive(self) -> None:
        """Restart the process if it died, waiting longer each time that it dies soon after starting."""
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
            except (SetupError, OSError, subprocess.SubprocessError) as error:  # a full disk, say
                self._started_at = now
                _warn(str(error))

    def wait_ready(self, ready: Callable[[], bool]) -> None:
        """There is no deadline, because Postgres may need a long time to recover from a crash."""
        while not ready():
            if self.process.poll() is not None:
                raise SetupError(self.failure())
            time.sleep(0.02)

    def failure(self) -> str:
        summary = f"O processo {self.program.role} terminou (código {self.process.poll()})."
        if not (log := self.program.log):
            return summary
        lines = log.read_text(errors="replace").strip().splitlines()
        # Postgres gives the cause, a full disk say, some lines before it leaves.
        causes = [line for line in lines[-10:-3] if " FATAL: " in line or " PANIC: " in line]
        return f"{summary} Veja {log}, que termina em: {' | '.join([*causes[-1:], *lines[-3:]])}"


def watch(children: Sequence[Child]) -> NoReturn:
    while True:
        for child in children:
            child.revive()
        time.sleep(0.25)


def drain(children: Sequence[Child]) -> None:
    draining = [child for child in children if child.program.drains]
    for child in draining:
        child.send(signal.SIGTERM)
    deadline = time.monotonic() + _DRAIN_SECONDS
    for child in draining:
        child.wait(deadline)


def _log_mode(log: Path) -> str:
    return "wb" if log.exists() and log.stat().st_size > _LOG_LIMIT else "ab"


def _warn(message: str) -> None:
    with suppress(OSError):  # a closed or full output must not end supervision
        print(f"datta: {message}", file=sys.stderr, flush=True)
