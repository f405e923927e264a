"""Postgres's own programs, run against the database that Django uses."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

import psycopg
from django.db import connection
from django.utils.translation import gettext as _

from datta import config
from datta.embedded import programs
from datta.errors import SetupError

_CHUNK_BYTES = 1 << 20
_UNKNOWN_BEFORE_17 = b"\nSET transaction_timeout = 0;"
_WHO_ANSWERS = "SELECT pg_backend_pid(), pg_postmaster_start_time(), current_database()"


class Database(NamedTuple):
    dsn: str  # without the password, which `ps` would show
    password: str


def dump(output: IO[bytes]) -> None:
    """Write the dump from one snapshot, which holds up no writer."""
    options = ["--no-password", "--format=custom", "--compress=1"]
    with _running("pg_dump", *options, database=_unpooled_database()) as (_input, dumped):
        shutil.copyfileobj(dumped, output, _CHUNK_BYTES)


def load(dumped: IO[bytes], *, before: str, after: str) -> None:
    """Run a dump between two pieces of SQL, in one transaction. Whatever dies first, COMMIT is never sent."""
    options = ["--no-password", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--output={os.devnull}"]
    with _running("psql", *options, database=_database()) as (session, _output):
        session.write(f"BEGIN; SET client_min_messages = error; {before}\n".encode())
        omitted = ["--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces"]
        with _running("pg_restore", "--file=-", *omitted, feed=dumped) as (_input, script):
            session.write(script.read(_CHUNK_BYTES).replace(_UNKNOWN_BEFORE_17, b"", 1))
            shutil.copyfileobj(script, session, _CHUNK_BYTES)
        # The dump's settings would outlive the transaction, and behind a pooler would reach other clients.
        session.write(f"RESET ALL; {after} COMMIT;\n".encode())


def _database() -> Database:
    connection.ensure_connection()
    return Database(connection.connection.info.dsn, connection.connection.info.password)


def _unpooled_database() -> Database:
    """pg_dump empties its session's search path, which in a pooler's shared session would break every other client."""
    database = _database()
    pid, *identity = connection.connection.execute(_WHO_ANSWERS).fetchone()
    if not (url := config.load().direct_database_url):
        if pid != connection.connection.info.backend_pid:  # a pooler makes up the one that it announces
            raise SetupError(
                _(
                    "DATABASE_URL passa por um pooler, como o PgBouncer, que o pg_dump deixaria inutilizável. "
                    "Ponha em DATTA_DIRECT_DATABASE_URL o endereço do próprio Postgres, ou de um pool em modo session."
                )
            )
        return database
    try:
        with psycopg.connect(url, connect_timeout=5) as direct:
            if [tuple(identity)] != [row[1:] for row in direct.execute(_WHO_ANSWERS)]:
                raise SetupError(_("DATTA_DIRECT_DATABASE_URL leva a outro banco, e não ao de DATABASE_URL."))
            return Database(direct.info.dsn, direct.info.password)
    except psycopg.Error as error:
        cause = " ".join(str(error).split())
        raise SetupError(_("DATTA_DIRECT_DATABASE_URL não responde (%(cause)s).") % {"cause": cause}) from error


@contextmanager
def _running(
    name: str, *arguments: str, database: Database | None = None, feed: IO[bytes] | None = None
) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """A program's input and output. Leaving the block waits for it, and raises SetupError if it failed."""
    argv, env = [str(programs.find(config.load().servers_dir, name)), *arguments], dict(os.environ)
    if database:
        argv.append(f"--dbname={database.dsn}")
        env["PGPASSWORD"] = database.password
    with tempfile.TemporaryFile("w+", errors="replace") as complaints:
        process = subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints)
        assert process.stdin
        assert process.stdout
        if feed:
            threading.Thread(target=_pour, args=(feed, process.stdin), daemon=True).start()
        try:
            yield process.stdin, process.stdout
        except BrokenPipeError:
            if feed:  # the other program failed first, and its error is the cause
                process.kill()
                raise
        except BaseException:
            process.kill()
            raise
        finally:
            _close(process.stdin)
            process.stdout.close()
            process.wait()
        if process.returncode:
            complaints.seek(0)
            cause = " ".join(complaints.read(600).split()) or process.returncode
            raise SetupError(_("O %(name)s falhou (%(cause)s). Nada foi alterado.") % {"name": name, "cause": cause})


def _pour(source: IO[bytes], pipe: IO[bytes]) -> None:
    try:
        with suppress(BrokenPipeError, ValueError):  # the program ended first
            shutil.copyfileobj(source, pipe, _CHUNK_BYTES)
    finally:
        _close(pipe)


def _close(pipe: IO[bytes]) -> None:
    with suppress(BrokenPipeError):
        pipe.close()
