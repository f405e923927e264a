"""The embedded Postgres: its data folder, its user and its start."""

import contextlib
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from datta import home as homes
from datta.embedded import pidfiles, programs
from datta.embedded.children import Child, Program
from datta.embedded.supervisor import Supervisor
from datta.errors import SetupError

_SETTINGS = {
    "listen_addresses": "",
    "max_connections": "200",
    "shared_buffers": "32MB",  # the system's file cache holds the rest, and gives it up when memory is short
    "work_mem": "8MB",
    "wal_compression": "lz4",
    "default_toast_compression": "lz4",
    "random_page_cost": "1.1",
    "jit": "off",
    "io_method": "sync",  # the default keeps three more processes
    "max_logical_replication_workers": "0",
    "log_checkpoints": "off",
    "timezone": "UTC",
}
_THROWAWAY = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}
# Full-text search takes its idea of a letter from the C library; sorting uses Postgres's own stable rules.
_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
# Without the two thresholds, each connection keeps as much memory as its largest statement took.
_ENV = {"PATH": os.defpath, "LC_ALL": "C", "MALLOC_TRIM_THRESHOLD_": "1048576", "MALLOC_MMAP_THRESHOLD_": "1048576"}


def data_dir(home: Path) -> Path:
    return home / "postgres" / "data"


def prepared_stamp(home: Path) -> Path:
    """The file that names the code which last migrated this data."""
    return data_dir(home) / "datta_prepared"


class Postgres:
    def __init__(self, supervisor: Supervisor, servers_dir: Path, *, durable: bool = True) -> None:
        self._supervisor = supervisor
        self._durable = durable
        self._bin = programs.find(servers_dir, "postgres").parent
        self._data = data_dir(supervisor.home)
        self._sockets = homes.postgres_socket_dir(supervisor.home)
        self._user = _unprivileged_user(self._data) if os.geteuid() == 0 else None
        self._descriptors: list[int] = []

    def start(self) -> Child:
        major = self._program_major()
        self._data.parent.mkdir(mode=0o700, exist_ok=True)
        if not self._data.exists():
            self._create_data()
        self._check_version(major)
        self._sockets.mkdir(exist_ok=True)
        settings = _SETTINGS | {"unix_socket_directories": self._hand_over(self._sockets)}
        settings |= {} if self._durable else _THROWAWAY
        arguments = ["-D", self._hand_over(self._data), *(f"--{name}={value}" for name, value in settings.items())]
        child = self._supervisor.start(self._program("postgres", arguments))
        child.wait_ready(self._ready)
        return child

    def _program(self, name: str, arguments: list[str], stdin: int = subprocess.DEVNULL) -> Program:
        return Program(
            pidfiles.POSTGRES,
            [self._bin / name, *arguments],
            env=_ENV,
            user=self._user,
            descriptors=self._descriptors,
            stdin=stdin,
            log=self._supervisor.log_of(pidfiles.POSTGRES),
            before_start=self._forget_dead_server,
        )

    def _hand_over(self, folder: Path) -> str:
        """Give a folder to the server's user, and return a path by which that user can reach it."""
        folder.chmod(0o700)
        if not self._user:
            return str(folder)
        if folder.stat().st_uid != self._user.pw_uid:
            for path in (*folder.rglob("*"), folder):
                os.lchown(path, self._user.pw_uid, self._user.pw_gid)
        # An inherited descriptor leads straight into the folder, so those above it (/root, say) stay closed.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self._supervisor.resources.callback(os.close, descriptor)
        self._descriptors.append(descriptor)
        return f"/proc/self/fd/{descriptor}/"

    def _create_data(self) -> None:
        """Build it aside and rename it, so that an interrupted first start leaves no half-made database."""
        draft = self._data.with_name("unfinished")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        path = self._hand_over(draft)
        options = ["--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", f"--locale={_LOCALE}"]
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8", "--lc-messages=C", "--set=timezone=UTC"]
        options += [] if self._durable else ["--no-sync"]
        self._run(self._program("initdb", ["-D", path, "-U", homes.DATABASE_USER, *options]))
        with tempfile.TemporaryFile() as script:
            script.write(f"CREATE DATABASE {homes.DATABASE_NAME}\n".encode())
            script.seek(0)
            arguments = ["--single", "-D", path, "--exit_on_error=on", f"--fsync={self._durable}", "postgres"]
            self._run(self._program("postgres", arguments, script.fileno()))
        draft.rename(self._data)

    def _run(self, program: Program) -> None:
        child = self._supervisor.run(program)
        if child.wait():
            raise SetupError(child.failure())

    def _program_major(self) -> str:
        uid, gid = (self._user.pw_uid, self._user.pw_gid) if self._user else (None, None)
        try:
            answer = subprocess.check_output([self._bin / "postgres", "--version"], user=uid, group=gid, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            who = f" como {self._user.pw_name}" if self._user else ""
            raise SetupError(
                f"Não foi possível executar {self._bin / 'postgres'}{who}. "
                "Aponte DATTA_SERVERS_DIR para uma pasta legível por todos, onde programas possam rodar."
            ) from error
        return str(re.findall(r"\d+", answer)[0])

    def _check_version(self, major: str) -> None:
        found = (self._data / "PG_VERSION").read_text().strip()
        if found != major:
            raise SetupError(
                f"Os dados em {self._data} são do PostgreSQL {found}, e o programa é o {major}. Aponte "
                f"DATTA_SERVERS_DIR para o PostgreSQL {found}, faça um backup e restaure-o em um DATTA_HOME novo."
            )

    def _forget_dead_server(self) -> None:
        """Remove stale lock files. Postgres trusts their pid, which after a crash may belong to another program."""
        for path in (self._data / "postmaster.pid", *self._sockets.glob(".s.PGSQL.*")):
            path.unlink(missing_ok=True)

    def _ready(self) -> bool:
        try:
            return (self._data / "postmaster.pid").read_text().split()[-1:] == ["ready"]
        except FileNotFoundError:
            return False


def _unprivileged_user(data: Path) -> pwd.struct_passwd:
    """Postgres refuses root. Data that already belongs to an ordinary user stays with that user."""
    if sys.platform != "linux":
        raise SetupError("Fora do Linux, o PostgreSQL embutido não roda como root. Use um usuário comum.")
    with contextlib.suppress(FileNotFoundError, KeyError):
        if owner := data.stat().st_uid:
            return pwd.getpwuid(owner)
    return pwd.getpwnam("nobody")
