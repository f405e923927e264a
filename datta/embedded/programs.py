"""The Postgres and Valkey programs, downloaded once for all homes."""

import fcntl
import os
import subprocess
from pathlib import Path

from datta.errors import SetupError
from datta.packages import python

CHANNEL = "conda-forge"
PACKAGES = ("postgresql 18.*", "valkey-server >=8")
_UNFINISHED = ".unfinished"


def find(servers_dir: Path, name: str) -> Path:
    """The path of a server program (postgres, pg_dump, valkey-server…), downloading them all if it is missing."""
    program = servers_dir / "bin" / name

    def installed() -> bool:
        return program.exists() and not (servers_dir / _UNFINISHED).exists()

    if not installed():
        try:
            _make_folder(servers_dir)
            with (servers_dir / ".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not installed():
                    _download(servers_dir)
        except OSError as error:
            raise SetupError(
                f"Não foi possível gravar em {servers_dir} ({error.strerror}). Use outro DATTA_SERVERS_DIR."
            ) from error
    return program


def _make_folder(folder: Path) -> None:
    """Create a folder that anyone can read whatever the umask, since Postgres may run as another user."""
    previous = os.umask(0o022)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    finally:
        os.umask(previous)


def _download(servers_dir: Path) -> None:
    print("Baixando o PostgreSQL e o Valkey (só na primeira vez)…", flush=True)
    (servers_dir / _UNFINISHED).touch()
    # In a process of its own, so that the installer's threads and memory do not stay with the supervisor.
    argv = python("datta.embedded.download", str(servers_dir))
    result = subprocess.run(argv, capture_output=True, text=True, umask=0o022, check=False)
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or [f"código {result.returncode}"])[-1]
        raise SetupError(
            f"Não foi possível baixar o PostgreSQL e o Valkey do {CHANNEL} ({cause}). Confira a rede e o proxy, "
            "ou defina DATABASE_URL e REDIS_URL, ou siga a instalação sem internet do manual."
        )
    (servers_dir / _UNFINISHED).unlink()
