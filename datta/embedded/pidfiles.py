"""Pid files that cannot go stale.

A child inherits a lock on its own pid file and passes it to whatever it forks. So the file is locked exactly while
some process of that role lives, whatever was killed, and a pid that the system has reused is never signalled.

The guardian runs this as a program when the supervisor dies, even by SIGKILL, to end what is left.
"""

import contextlib
import fcntl
import os
import signal
import sys
import time
from pathlib import Path

GUARDIAN = "guardian"
LAUNCHER = "launcher"
POSTGRES = "postgres"
VALKEY = "valkey"
# Killing Postgres would cost a crash recovery at the next start.
_CLEAN_EXIT_SIGNAL = {POSTGRES: signal.SIGINT}
_PATIENCE = 10.0


def try_lock(path: Path) -> int | None:
    """A descriptor holding the lock on `path`, or None while another process holds it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def record_own_pid(descriptor: int) -> None:
    """Overwrite the former pid without truncating: on a full disk, a freed block may not be had again."""
    os.ftruncate(descriptor, os.pwrite(descriptor, b"%d\n" % os.getpid(), 0))


def read_pid(path: Path) -> int | None:
    text = path.read_text().strip()
    return int(text) if text.isdigit() else None


def wait_free(path: Path, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while (descriptor := try_lock(path)) is None:
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.02)
    os.close(descriptor)
    return True


def end(path: Path) -> None:
    if wait_free(path, 0) or not (pid := read_pid(path)):
        return
    if path.stem in _CLEAN_EXIT_SIGNAL:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, _CLEAN_EXIT_SIGNAL[path.stem])
        if wait_free(path, _PATIENCE):
            return
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    wait_free(path, _PATIENCE)


def end_servers(run_dir: Path) -> None:
    end(run_dir / f"{LAUNCHER}.pid")  # first, or it would restart the others
    for path in sorted(run_dir.glob("*.pid"), key=lambda path: path.stem in (VALKEY, POSTGRES)):
        if path.stem != GUARDIAN:
            end(path)


if __name__ == "__main__":
    end_servers(Path(sys.argv[1]))
