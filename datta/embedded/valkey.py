"""The embedded Valkey. It saves nothing: all the work is recorded in Postgres."""

import socket
from pathlib import Path

from datta import home as homes
from datta.embedded import pidfiles, programs
from datta.embedded.children import Child, Program
from datta.embedded.supervisor import Supervisor


def start(supervisor: Supervisor, servers_dir: Path) -> Child:
    path = homes.redis_socket(supervisor.home)
    settings = {
        "port": "0",
        "unixsocket": str(path),
        "unixsocketperm": "600",
        "dir": str(path.parent),
        "save": "",
        "loglevel": "warning",
        "locale-collate": "C",  # it refuses to start under a LANG that is not installed
    }
    arguments = [word for name, value in settings.items() for word in (f"--{name}", value)]
    argv = [str(programs.find(servers_dir, "valkey-server")), *arguments]
    child = supervisor.start(Program(pidfiles.VALKEY, argv, log=supervisor.log_of(pidfiles.VALKEY)))
    child.wait_ready(lambda: _accepts(path))
    return child


def _accepts(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
