"""Runs the site, the scheduler, the workers and the watchdog for `datta up`, as forks of one loaded Django.

They are the very commands that compose runs. Started apart, each would load the same code again.
"""

import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from setproctitle import setproctitle

from datta import config
from datta import home as homes
from datta.cli import loading, main
from datta.embedded import children, pidfiles

_COMMANDS = {"web": "datta", "worker": "datta", "beat": "datta", "watchdog": "monitor.health"}


class Fork:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._code: int | None = None

    def poll(self) -> int | None:
        if self._code is None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            self._code = os.waitstatus_to_exitcode(status) if ended else None
        return self._code


class Command(children.Program):
    def spawn(self, lock: int) -> Fork:
        if pid := os.fork():
            return Fork(pid)
        code: object = 1
        try:
            code = self._run(lock)
        except SystemExit as leaving:
            code = leaving.code or 0
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(code if isinstance(code, int) else 1)  # never back into the launcher's own loop

    def _run(self, lock: int) -> int:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.setsid()
        pidfiles.record_own_pid(lock)
        _close_lent_descriptors(keep={0, 1, 2, *self.descriptors})
        sys.argv = ["datta", *map(str, self.argv)]
        setproctitle(" ".join(sys.argv))
        return main()


def _close_lent_descriptors(keep: set[int]) -> None:
    """Close the launcher's pid file and the site's socket. Unlike Python's own files, they are inheritable."""
    for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - keep:
        with suppress(OSError):  # the listing's own descriptor is already closed
            if os.get_inheritable(descriptor):
                os.close(descriptor)


@loading()
def _load_everything() -> None:
    from django.core.management import load_command_class

    from datta.cli.management import set_up

    set_up()
    for name, app in _COMMANDS.items():
        load_command_class(app, name)
    preloading = import_module("datta.cli.preloading")
    preloading.for_tasks()
    preloading.for_pages()


def launch(listener: int, workers: str) -> NoReturn:
    _load_everything()
    commands = [
        Command("web", ["web", "--bind", f"fd://{listener}"], descriptors=[listener], drains=True),
        Command("control", ["worker", "control"], drains=True),
        *(Command(role, ["worker", role, "--concurrency", workers], drains=True) for role in ("fetch", "ingest")),
        *(Command(role, [role], drains=True) for role in ("beat", "watchdog")),
    ]
    run_dir = homes.run_dir(config.load().home)
    started = [children.Child(command, run_dir) for command in commands]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        children.watch(started)
    finally:
        children.drain(started)


if __name__ == "__main__":
    launch(int(sys.argv[1]), sys.argv[2])
