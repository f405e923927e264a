import subprocess
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth import authenticate
from django.core.management import CommandError, call_command
from django.utils import timezone

from ingestion.models import Context
from monitor.accounts.roles import MANAGE
from monitor.accounts.tokens import user_of_token
from monitor.common import heartbeat
from monitor.engine.runs.starting import cancel
from monitor.models import Connection, Monitoring
from monitor.models.alerts import Incident
from monitor.sources.management.commands import sync
from tests.support.api import registered, user_as
from tests.support.engine import work
from tests.support.pages import index, law
from tests.support.services import environment
from tests.support.stack import DATTA

pytestmark = pytest.mark.slow


def datta(*arguments):
    """The exit status, and what was printed to standard output followed by any error."""
    output = StringIO()
    try:
        call_command(*map(str, arguments), stdout=output, stderr=StringIO())
    except CommandError as error:
        return error.returncode, output.getvalue() + str(error)
    return 0, output.getvalue()


def test_a_new_user_gets_a_password_that_works(db):
    _, password = datta("adduser", "joão", "--role", "curator")
    assert authenticate(username="joão", password=password.strip()).has_perm(MANAGE)
    status, message = datta("adduser", "joão", "--role", "viewer")
    assert (status, "já existe" in message) == (1, True)


def test_tokens_are_issued_listed_and_revoked(db):
    user = user_as("viewer")
    first, second, third = (datta("token", "viewer")[1].removesuffix("\n") for _ in range(3))
    assert user_of_token(first) == user
    assert datta("token", "viewer", "--revoke", "")[0] == 1
    assert datta("token", "viewer", "--revoke", first)[0] == 0
    datta("token", "viewer", "--revoke", datta("token", "viewer", "--list")[1].split()[0])
    assert [user_of_token(token) for token in (first, second, third)] == [None, user, None]
    datta("token", "viewer", "--revoke-all")
    assert user_of_token(second) is None
    assert "datta adduser" in datta("token", "ninguém")[1]


def test_a_source_is_added_once_with_its_options(db, tmp_path):
    headers = tmp_path / "cabeçalhos.txt"
    headers.write_bytes(b"\xef\xbb\xbfX-Chave: a:b\r\n\r\n")
    command = [
        *("add", "http://127.0.0.1:9/", "--context", "Energia", "--max-pages", 40, "--headers", headers),
        *("--include-patterns", "/lei", "--include-patterns", "/decreto", "--ignore-robots"),
        *("--window-start", "22:00", "--window-end", "06:00", "--change-policy", "APENAS_NOTIFICAR"),
    ]
    assert "cadastrada:" in datta(*command)[1]
    assert "já estava" in datta(*command)[1]
    source = Connection.objects.get()
    assert (source.max_pages, source.include_patterns, source.ignore_robots) == (40, "/lei\n/decreto", True)
    assert source.credential_headers == {"X-Chave": "a:b"}
    assert (source.monitoring.enabled, source.monitoring.window_start.hour) == (True, 22)


def test_a_refused_source_leaves_nothing_behind(db):
    for option, value, cause in (
        ("--max-depth", "x", "max_depth"),
        ("--cron", "*", "cron"),
        ("--name", "\udce7", "UTF-8"),
    ):
        status, message = datta("add", "http://127.0.0.1:9/", "--context", "Energia", option, value)
        assert (status, cause in message) == (1, True)
    assert datta("add", "http://127.0.0.1:9/", "--context", "Energia", "--options", "[]")[1].startswith("options: ")
    assert datta("add", "http://127.0.0.1:9/")[1].startswith("argumentos inválidos")
    assert not Context.objects.exists()


def test_waiting_for_a_sync_tells_its_result(transactional_db, origin, monkeypatch):
    monkeypatch.setattr(sync, "wait_for_end", lambda run, seconds: work())
    origin.serve("/lei", law())
    datta("add", origin.serve("/", index("/lei")), "--context", "Energia")
    source = Connection.objects.get().pk
    assert datta("sync", source)[0] == 1  # the first one is still running
    status, output = datta("sync", source, "--wait")
    assert (status, "0 de 1 páginas" in output, "documentos novos: 2" in output) == (0, True, True)
    for path, expected in (("/lei", sync.PARTIAL), ("/", 1)):
        origin.serve(path, "Proibido", status=403)
        status, output = datta("sync", source, "--wait")
        assert (status, origin.url(path) in output) == (expected, True)
    assert datta("sync", 10**30)[0] == 1


def test_waiting_ends_when_nothing_is_running(db, monkeypatch):
    monkeypatch.setattr(sync, "PATIENCE_SECONDS", 0)
    status, output = datta("sync", registered().pk, "--wait")
    assert (status, "agendador" in output) == (sync.STALLED, True)


def test_status_says_what_is_wrong_and_what_to_do(db):
    source = registered()
    cancel(source.runs.get(), None)
    for part in (heartbeat.SCHEDULER, *heartbeat.QUEUES):
        heartbeat.beat(part)
    assert datta("status")[0] == 0
    Monitoring.objects.update(next_check_at=timezone.now() - timedelta(hours=1))
    Incident.objects.create(topic="teste", kind="BLOCKED", title="Bloqueio\x1b[2J", advice="Fale com o órgão.")
    status, output = datta("status")
    assert (status, "atrasada: 1" in output, "Fale com o órgão." in output, "\x1b" in output) == (1, True, True, False)


@pytest.mark.parametrize("arguments", [["status"], ["token", "admin"]])
def test_with_the_stores_down_a_command_says_so(tmp_path, arguments):
    result = subprocess.run([*DATTA, *arguments], env=environment(tmp_path), capture_output=True, text=True)
    assert result.returncode == 1
    assert "datta up" in result.stdout + result.stderr
    assert "Traceback" not in result.stderr


def test_output_survives_a_terminal_without_accents_and_a_closed_pipe(stack):
    options = {"env": stack.env | {"PYTHONIOENCODING": "ascii", "PYTHONUNBUFFERED": ""}, "stderr": subprocess.PIPE}
    plain = subprocess.run([*DATTA, "sync", "--help"], stdout=subprocess.PIPE, **options)
    assert (plain.returncode, plain.stderr, b"?" in plain.stdout) == (0, b"", True)
    assert "Estratégia de coleta" in subprocess.check_output([*DATTA, "export"], **options).decode()
    with subprocess.Popen([*DATTA, "token", "admin"], stdout=subprocess.PIPE, **options) as piped:
        piped.stdout.close()
        assert (piped.stderr.read(), piped.wait()) == (b"", 141)
