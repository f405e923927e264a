"""Runs Django's management commands, turning a service that is down into one line."""

import difflib
import os

import django
import kombu.exceptions
import psycopg
import redis
from django.apps import apps
from django.core.management import ManagementUtility, get_commands
from django.db import DatabaseError

from datta import config
from datta.cli import PLAIN_COMMANDS
from datta.errors import SetupError


def set_up() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "datta.settings"
    if not apps.ready:  # it is in a fork of the launcher
        django.setup()


def manage(argv: list[str]) -> None:
    _require_known(argv[0])
    utility = ManagementUtility(["datta", *argv])
    try:
        if argv[0] == "help":
            utility.execute()
        else:  # `execute` would set Django up again
            utility.fetch_command(argv[0]).run_from_argv(utility.argv)
    except (DatabaseError, redis.RedisError, kombu.exceptions.OperationalError) as error:
        if "--traceback" in argv or not (explanation := _explain(error)):
            raise
        raise SetupError(explanation) from error


def _require_known(name: str) -> None:
    known = [*PLAIN_COMMANDS, *get_commands(), "help"]
    if name not in known:
        guesses = difflib.get_close_matches(name, known, n=1)
        remedy = f"Você quis dizer {guesses[0]}?" if guesses else "Veja a lista com `datta --help`."
        raise SetupError(f"O comando {name!r} não existe. {remedy}")


def _explain(error: Exception) -> str | None:
    """The message for an error that the operator can fix. None for any other, which keeps its traceback."""
    settings, cause = config.load(), error.__cause__
    if isinstance(cause, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
        return "O banco de dados não tem as tabelas desta versão. Rode `datta prepare`."
    if isinstance(cause, psycopg.errors.InsufficientPrivilege):
        return (
            f"O banco de dados recusou o usuário de DATABASE_URL ({cause.diag.message_primary}). "
            "Ele deve ser dono das tabelas, e poder criar as extensões unaccent e pg_trgm se elas ainda não existirem."
        )
    if isinstance(cause, psycopg.OperationalError) and cause.sqlstate is None:
        service, variable, embedded = "O banco de dados", "DATABASE_URL", settings.embedded_database
    elif isinstance(error, redis.ConnectionError | redis.TimeoutError | kombu.exceptions.OperationalError):
        service, variable, embedded = "O Redis", "REDIS_URL", settings.embedded_redis
    else:
        return None
    if embedded:
        return f"{service} não está em execução em {settings.home}. Inicie-o com `datta up`, com o mesmo DATTA_HOME."
    detail = str(error).strip().partition("\n")[0]
    return f"{service} não respondeu ({detail}). Confira {variable} e se o servidor está no ar."
