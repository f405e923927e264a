import os
import signal
import stat
import subprocess
import sys

import psutil
import psycopg
import pytest
import redis

from datta import config
from datta.embedded import pidfiles, valkey
from datta.embedded.children import Program
from datta.embedded.postgres import Postgres, data_dir
from datta.embedded.supervisor import Supervisor
from datta.errors import SetupError
from tests.support.services import environment
from tests.support.stack import living
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

SUPERVISE_A_FAMILY = """
import pathlib, sys
from datta.embedded.children import Program
from datta.embedded.supervisor import Supervisor
with Supervisor(pathlib.Path(sys.argv[1])) as supervisor:
    supervisor.start(Program("family", ["sh", "-c", "sleep 60 & echo started; sleep 60; true"]))
    supervisor.watch()
"""


@pytest.fixture
def family(tmp_path):
    """A supervisor in another process, and everything under it."""
    with subprocess.Popen([sys.executable, "-c", SUPERVISE_A_FAMILY, tmp_path], stdout=subprocess.PIPE) as supervisor:
        supervisor.stdout.readline()
        yield supervisor, psutil.Process(supervisor.pid).children(recursive=True)
        supervisor.kill()


def test_a_killed_supervisor_leaves_no_process(family):
    supervisor, processes = family
    assert len(living(processes)) >= 3
    supervisor.kill()
    wait_until(lambda: not living(processes))


def test_the_next_start_ends_what_survived_even_the_guardian(family, tmp_path):
    supervisor, processes = family
    supervisor.send_signal(signal.SIGSTOP)
    os.kill(pidfiles.read_pid(tmp_path / "run/guardian.pid"), signal.SIGKILL)
    supervisor.kill()
    supervisor.wait()
    assert living(processes)
    with Supervisor(tmp_path):
        wait_until(lambda: not living(processes))


def test_a_second_start_is_refused_and_harms_nothing(family, tmp_path):
    supervisor, processes = family
    with pytest.raises(SetupError, match=f"já está em execução.*{supervisor.pid}"), Supervisor(tmp_path):
        pass
    assert living(processes) == processes


def test_a_pid_that_another_program_now_has_is_not_signalled(tmp_path):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as bystander:
        (tmp_path / "run").mkdir()
        (tmp_path / "run/web.pid").write_text(str(bystander.pid))
        with Supervisor(tmp_path):
            pass
        assert bystander.poll() is None
        bystander.kill()


def test_a_child_that_keeps_dying_is_restarted_ever_more_slowly(tmp_path, capsys):
    said = []
    with Supervisor(tmp_path) as supervisor:
        child = supervisor.start(Program("flaky", ["false"]))

        def died_twice():
            child.revive()
            said.extend(capsys.readouterr().err.splitlines())
            return len(said) == 2

        wait_until(died_twice)
    assert [line.rpartition(" em ")[2] for line in said] == ["1 s.", "2 s."]


def test_services_run_privately_under_a_closed_long_folder_and_survive_a_crash(tmp_path):
    closed = tmp_path / ("pasta fechada " * 9)
    closed.mkdir(mode=0o700)
    settings = config.load(environment(closed / "home"))
    with Supervisor(settings.home) as supervisor:
        valkey.start(supervisor, settings.servers_dir)
        server = psutil.Process(Postgres(supervisor, settings.servers_dir).start().process.pid)
        assert server.uids().effective != 0
        assert not server.net_connections("inet")
        with redis.Redis.from_url(settings.redis_url) as client:
            assert client.config_get("port") == {"port": "0"}
        with psycopg.connect(settings.database_url) as database:
            assert database.execute("SHOW fsync").fetchone() == ("on",)
            database.execute("CREATE TABLE kept AS SELECT 'lei' AS word")
        server.kill()
    with Supervisor(settings.home) as supervisor:
        Postgres(supervisor, settings.servers_dir).start()
        with psycopg.connect(settings.database_url) as database:
            assert database.execute("SELECT word FROM kept").fetchall() == [("lei",)]
    assert stat.S_IMODE(closed.stat().st_mode) == 0o700


def test_data_of_another_postgres_version_is_refused(tmp_path):
    data_dir(tmp_path).mkdir(parents=True)
    (data_dir(tmp_path) / "PG_VERSION").write_text("12\n")
    with Supervisor(tmp_path) as supervisor, pytest.raises(SetupError, match="são do PostgreSQL 12"):
        Postgres(supervisor, config.load().servers_dir).start()
