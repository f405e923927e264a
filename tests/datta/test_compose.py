"""No container engine runs here: the file's own commands run as plain processes, on outside services."""

import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import psycopg
import pytest
import yaml

from datta.embedded.children import Program
from datta.embedded.supervisor import Supervisor
from tests.support.services import environment
from tests.support.stack import Api
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
OURS = [name for name, service in SERVICES.items() if "build" in service]


def test_no_service_runs_as_root_or_has_a_default_secret():
    assert "\nUSER datta\n" in (ROOT / "Dockerfile").read_text()
    for name, service in SERVICES.items():
        assert service.get("user", "datta" if name in OURS else "root") != "root"
        for variable, value in service.get("environment", {}).items():
            assert ":?" in value or not any(word in variable for word in ("SECRET", "PASSWORD", "DATABASE"))


def test_the_composed_commands_become_healthy_and_run_a_sync(services, origin, tmp_path):
    with psycopg.connect(services.database_url, autocommit=True) as database:
        database.execute("CREATE DATABASE datta_compose")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    env = environment(
        tmp_path,
        DATABASE_URL=f"{services.database_url}_compose",
        REDIS_URL=services.redis_url.replace("db=0", "db=1"),
        DATTA_SECRET_KEY="compose" * 6,
    )
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"

    (backups := tmp_path / "backups").mkdir()
    for name in ("before-the-upgrade.zip", *(f"daily-2020-01-0{day}.zip" for day in range(1, 8))):
        (backups / name).touch()
        os.utime(backups / name, (0, 0))

    def as_in(name, words):
        """Each container has its own /tmp and ports."""
        words = [word.replace("0.0.0.0", "127.0.0.1").replace("127.0.0.1:8000", address) for word in words]
        words = [word.replace("/tmp/", f"{tmp_path}/{name}-").replace("$$", "$") for word in words]
        return [word.replace("/backups/", f"{backups}/") for word in words]

    def healthy(name):
        form, *words = as_in(name, SERVICES[name]["healthcheck"]["test"])
        return subprocess.run(words, shell=form == "CMD-SHELL", env=env, capture_output=True).returncode == 0

    checked = [name for name in OURS if "healthcheck" in SERVICES[name]]
    assert not any(map(healthy, checked))
    subprocess.run(SERVICES["migrate"]["command"], env=env, check=True)
    with Supervisor(tmp_path) as supervisor:
        children = [
            supervisor.start(Program(name, as_in(name, SERVICES[name]["command"]), env=env, drains=True))
            for name in OURS
            if name != "migrate"
        ]
        token = subprocess.check_output(["datta", "token", "admin"], env=env, text=True).strip()
        wait_until(lambda: all(map(healthy, reversed(checked))), 120, interval=0.5)
        api = Api(f"http://{address}", token)
        url = origin.serve("/lei", "<h1>Lei nº 1</h1><p>Art. 1º O prazo para recorrer é de dez dias.</p>")
        source = api.post("connections/", url=url, context=api.post("contexts/", name="Leis").json()["id"]).json()
        [sync] = api.results(f"connections/{source['id']}/syncs/")
        assert api.wait_for_sync(sync["id"])["documents_new"] == 1
        assert [child.process.poll() for child in children] == [None] * len(children)
        wait_until(lambda: not (backups / "daily-2020-01-01.zip").exists())
    kept = sorted(backups.iterdir())
    assert (len(kept), kept[0].name) == (8, "before-the-upgrade.zip")
    assert zipfile.ZipFile(kept[-1]).read("database.dump").startswith(b"PGDMP")
