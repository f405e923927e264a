"""A whole DATTA behind a real PgBouncer in transaction mode, which hands each transaction to another connection."""

import io
import json
import os
import shutil
import socket
import subprocess
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.operating.sites import Site, register, start_sync
from tests.support.origin import Origin
from tests.support.services import environment
from tests.support.stack import DATTA, Stack
from tests.support.waiting import wait_until

PROGRAM = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
POOL = 6
SETTINGS = """
[databases]
* = host={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {folder}/users
pool_mode = transaction
default_pool_size = {pool}
server_round_robin = 1
log_connections = 0
log_disconnections = 0
"""
LEFT_BEHIND = """
SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('TimeZone', 'application_name')
UNION ALL SELECT name FROM pg_cursors UNION ALL SELECT name FROM pg_prepared_statements
UNION ALL SELECT pg_listening_channels()
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PROGRAM, reason="no PgBouncer")]


@pytest.fixture(scope="module")
def pooler(services):
    with psycopg.connect(services.database_url, autocommit=True) as server:
        server.execute("CREATE DATABASE datta_pooled")
        server.execute("ALTER DATABASE datta_pooled SET timezone = 'Asia/Tokyo'")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # PgBouncer refuses root, and its user cannot enter the home. So it gets another name for the server's socket.
    sockets = Path(conninfo_to_dict(services.database_url)["host"])
    with tempfile.TemporaryDirectory(prefix="datta-pooler-") as folder:
        owner = sockets.stat().st_uid
        os.chown(folder, owner, -1)
        os.link(sockets / ".s.PGSQL.5432", f"{folder}/.s.PGSQL.5432")
        Path(folder, "users").write_text('"datta" "senha"\n')
        Path(folder, "settings").write_text(SETTINGS.format(server=folder, folder=folder, port=port, pool=POOL))
        url = f"postgresql://datta:senha@127.0.0.1:{port}/datta_pooled"

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(url):
                return True

        with subprocess.Popen([PROGRAM, f"{folder}/settings"], user=owner) as process:
            try:
                wait_until(answers)
                assert left_behind(url) == []  # this also opens the whole pool
                yield SimpleNamespace(url=url, direct=f"{services.database_url}_pooled")
            finally:
                process.terminate()


def left_behind(url):
    """The session state of every server connection of the pool."""
    clients = [psycopg.connect(url) for _ in range(POOL)]
    found = [row for client in clients for row in client.execute(LEFT_BEHIND)]
    for client in clients:
        client.rollback()
        client.close()
    return found


@pytest.fixture(scope="module")
def pooled(pooler, services, tmp_path_factory):
    """Prepared by two machines at once, and with a source that has changed."""
    settings = {"DATABASE_URL": pooler.url, "DATTA_SECRET_KEY": "pooler" * 6}
    env = environment(tmp_path_factory.mktemp("home"), **settings, REDIS_URL=services.redis_url)
    machines = [subprocess.Popen([*DATTA, "prepare"], env=env, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(("Senha" in each.communicate(timeout=300)[0], each.wait()) for each in machines) == [(0, 0), (1, 0)]
    with Stack(**settings) as stack, Origin() as origin:
        site = Site(origin, 12)
        stack.source, first = register(stack.api, site.url)
        assert stack.api.wait_for_sync(first)["documents_new"] == 13
        site.days = 45
        assert stack.api.wait_for_sync(start_sync(stack.api, stack.source))["documents_changed"] == 12
        stack.context = stack.api.get(f"connections/{stack.source}/").json()["context"]
        yield stack


def test_searches_exports_and_packages_are_whole(pooled, pooler):
    api, source = pooled.api, f"connections/{pooled.source}"
    wait_until(lambda: api.get("search/", q="45").json()["count"], 60)
    assert api.get(f"{source}/coverage/csv/").text.count("/lei11") >= 2
    package = zipfile.ZipFile(io.BytesIO(api.get(f"{source}/evidence/").content))
    assert sum(name.startswith("mudancas/") for name in package.namelist()) == 12
    passages = [json.loads(line) for line in api.get(f"contexts/{pooled.context}/passages/").text.splitlines()]
    assert sum("45" in passage["text"] for passage in passages) == 12
    assert len(api.get("changes/feed/", page_size=100).json()["results"]) >= 12
    assert "Tudo confere" in pooled.run("verify").stdout
    assert left_behind(pooler.url) == []
    assert "Traceback" not in pooled.output


def test_a_backup_goes_around_the_pooler_and_a_restore_through_it(pooled, pooler, services, tmp_path):
    def back_up(direct):
        env = pooled.env | {"DATTA_DIRECT_DATABASE_URL": direct}
        return subprocess.run([*DATTA, "backup", tmp_path / "b.zip"], env=env, capture_output=True, text=True)

    assert "DATTA_DIRECT_DATABASE_URL" in back_up("").stderr
    assert "outro banco" in back_up(services.database_url).stderr
    assert list(tmp_path.iterdir()) == []
    assert back_up(pooler.direct).stderr == ""
    pooled.api.post("contexts/", name="Depois do backup")
    pooled.run("restore", tmp_path / "b.zip", "--replace")
    assert [context["id"] for context in pooled.api.results("contexts/")] == [pooled.context]
    assert left_behind(pooler.url) == []
