"""The backup file: a zip that holds a dump in pg_dump's own format, and a manifest."""

import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from django.utils.translation import gettext as _

from datta.errors import SetupError

DUMP = "database.dump"
MANIFEST = "datta-backup.json"
# What zipfile raises depends on which bytes were altered.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, OSError)


class Manifest(NamedTuple):
    version: str
    taken_at: str
    secret_mark: str
    migrations: list[str]


@contextmanager
def writing(path: Path, manifest: Manifest) -> Iterator[IO[bytes]]:
    """Where to write the dump. The file appears, whole and private, only if the block succeeds."""
    if path.exists() and not _is_replaceable(path):
        raise SetupError(_("%(path)s já existe e não é um backup do DATTA. Escolha outro nome.") % {"path": path})
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".datta-backup-") as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(MANIFEST, json.dumps(manifest._asdict()))
            with archive.open(DUMP, "w", force_zip64=True) as dump:
                yield dump
        _flush(draft)
        draft.replace(path)
    _flush(path.parent)


@contextmanager
def reading(path: Path) -> Iterator[tuple[Manifest, IO[bytes]]]:
    """The manifest and the dump, once every byte has been checked."""
    with path.open("rb") as file:
        if not _starts_as_backup(file):
            raise SetupError(_("%(path)s não é um backup feito por `datta backup`.") % {"path": path})
        try:
            archive = zipfile.ZipFile(file)
            if archive.testzip():
                raise zipfile.BadZipFile
            fields = json.loads(archive.read(MANIFEST))
            manifest, dump = Manifest(*(fields[name] for name in Manifest._fields)), archive.open(DUMP)
        except _DAMAGE as error:
            message = _("O backup %(path)s está danificado ou incompleto. Use outra cópia.")
            raise SetupError(message % {"path": path}) from error
        yield manifest, dump


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not path.stat().st_size or _starts_as_backup(file)


def _starts_as_backup(file: IO[bytes]) -> bool:
    """A zip begins with the name of its first member, which tells a cut backup from some other file."""
    return MANIFEST.encode() in file.read(64)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
