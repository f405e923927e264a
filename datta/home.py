"""Where things live in a DATTA home, and the addresses of its embedded services."""

import contextlib
import hashlib
import os
import re
import secrets
import tempfile
from pathlib import Path
from urllib.parse import quote

import platformdirs

from datta.errors import SetupError

DATABASE_NAME = "datta"
DATABASE_USER = "datta"
# A socket's path holds 103 bytes on macOS and 107 on Linux, and is written into URLs that three libraries parse.
_FITS_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,78}")


def default_home() -> Path:
    return platformdirs.user_data_path("datta")


def default_servers_dir() -> Path:
    # Under root, Postgres runs as a user who cannot enter root's own cache folder.
    cache = platformdirs.site_cache_path("datta") if os.geteuid() == 0 else platformdirs.user_cache_path("datta")
    return cache / "servers"


def run_dir(home: Path) -> Path:
    return home / "run"


def site_url_file(home: Path) -> Path:
    """Holds the address of `datta up` while it runs."""
    return run_dir(home) / "url"


def socket_dir(home: Path) -> Path:
    """A private folder that follows from the home alone, so that every command finds the running services."""
    if _FITS_SOCKETS.fullmatch(str(run_dir(home))):
        return run_dir(home)
    # Not TMPDIR: it differs between a service and a shell, and may itself be long.
    folder = Path("/tmp", f"datta-{hashlib.sha256(os.fsencode(home)).hexdigest()[:20]}")
    with contextlib.suppress(FileNotFoundError):
        if folder.lstat().st_uid not in (os.geteuid(), home.stat().st_uid):
            raise SetupError(f"A pasta {folder} pertence a outro usuário. Apague-a ou use um DATTA_HOME mais curto.")
    return folder


def postgres_socket_dir(home: Path) -> Path:
    return socket_dir(home) / "pg"


def redis_socket(home: Path) -> Path:
    return socket_dir(home) / "valkey.sock"


def database_url(home: Path) -> str:
    return f"postgresql://{DATABASE_USER}@{quote(str(postgres_socket_dir(home)), safe='')}/{DATABASE_NAME}"


def redis_url(home: Path) -> str:
    return f"unix://{redis_socket(home)}?db=0"


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    try:
        if not path.exists():
            _write_once(path, secrets.token_urlsafe(48))
        key = path.read_text().strip()
    except OSError as error:
        raise SetupError(
            f"Não foi possível usar a pasta {home} ({error.strerror}). Aponte DATTA_HOME para uma pasta sua."
        ) from error
    if not key:
        raise SetupError(f"O arquivo {path} está vazio. Restaure-o de uma cópia: ele decifra as credenciais guardadas.")
    return key


def _write_once(path: Path, text: str) -> None:
    """Publish a whole private file by linking it into place: among racing processes, the first wins."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)
