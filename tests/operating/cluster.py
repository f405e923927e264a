"""A site, a scheduler and three workers on machines of their own, sharing only two URLs and the secret.

`python -m tests.operating.cluster`, as root, cuts one worker off under default settings and prints the figures.
"""

import json
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psycopg
import requests

from datta import config
from datta.embedded import postgres, programs
from datta.embedded.children import Program
from datta.embedded.supervisor import Supervisor
from tests.chaos import invariants
from tests.operating.network import HUB, SUBNET, Network
from tests.operating.sites import Site, checks, register, version_counts
from tests.support.origin import Origin
from tests.support.services import TEST_SETTINGS, environment
from tests.support.stack import DATTA, Api
from tests.support.waiting import wait_until

ROLES = ("fetch", "ingest", "control")


class Cluster:
    def __init__(self, network, supervisor, settings):
        self.network, self._supervisor = network, supervisor
        self._env = {name: value for name, value in environment(supervisor.home).items() if name not in TEST_SETTINGS}
        self._env |= {
            "DATABASE_URL": f"postgresql://datta:senha@{HUB}/datta",
            "REDIS_URL": f"redis://{HUB}:6379/0",
            "DATTA_SECRET_KEY": "cluster" * 6,
            "DATTA_ALLOWED_NETWORKS": SUBNET,
            **settings,
        }
        self._start_services()
        self.run("prepare")
        web = network.add_machine()
        self.start(web, "web", "--bind", f"{web}:8000", DATTA_ALLOWED_HOSTS=web)
        self.start(network.add_machine(), "beat")
        self.workers = {}
        for machine in (network.add_machine() for _ in range(3)):
            self.workers[machine] = {role: self.start_worker(machine, role) for role in ROLES}
        self.api = Api(f"http://{web}:8000", self.run("token", "admin").strip())
        wait_until(self._is_ready, 120, interval=0.3)

    def start(self, machine, *command, **settings):
        name = "-".join([machine, *command[:2]])
        env = self._env | {"DATTA_HOME": str(self._supervisor.home / machine)} | settings
        with self.network.on(machine):
            return self._supervisor.start(Program(name, [*DATTA, *command], env=env, log=self._supervisor.log_of(name)))

    def start_worker(self, machine, role):
        alive = self._supervisor.home / f"{machine}-{role}.alive"
        return self.start(machine, "worker", role, "--concurrency=1", f"--alive-file={alive}")

    def run(self, *command):
        return subprocess.check_output([*DATTA, *command], env=self._env, text=True, timeout=120)

    def database(self):
        return psycopg.connect(self._env["DATABASE_URL"], autocommit=True)

    def log_of(self, machine, role):
        return self.workers[machine][role].program.log.read_text()

    def _is_ready(self):
        connected = len(list(self._supervisor.home.glob("*.alive"))) == len(self.workers) * len(ROLES)
        with suppress(requests.ConnectionError):
            return connected and self.api.get("/healthz").ok

    def _start_services(self):
        place = config.load(environment(self._supervisor.home))
        with patch.dict(postgres._SETTINGS, listen_addresses=HUB):
            postgres.Postgres(self._supervisor, place.servers_dir, durable=False).start()
        (postgres.data_dir(place.home) / "pg_hba.conf").write_text(f"host all all {SUBNET} scram-sha-256\n")
        with psycopg.connect(place.database_url, autocommit=True) as database:
            database.execute("ALTER ROLE datta PASSWORD 'senha'")
            database.execute("SELECT pg_reload_conf()")
        argv = [programs.find(place.servers_dir, "valkey-server"), "--bind", HUB, "--protected-mode", "no"]
        options = ["--save", "", "--locale-collate", "C"]
        self._supervisor.start(Program("valkey", [*argv, *options], log=self._supervisor.log_of("valkey")))


@contextmanager
def running_cluster(**settings):
    with ExitStack() as running:
        home = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="datta-cluster-")))
        yield Cluster(running.enter_context(Network()), running.enter_context(Supervisor(home)), settings)


def cut_a_worker_off(cluster, laws=12):
    """Cut the machine that is waiting for a law, and bring it back, answer in hand, once the sync has ended."""
    with Origin(HUB) as origin, cluster.database() as database:
        site = Site(origin, laws)
        site.open.clear()
        source, sync = register(cluster.api, site.url)
        victim = wait_until(lambda: site.askers)[0]
        cluster.network.cut(victim)
        cut_at = time.monotonic()
        site.open.set()
        status = cluster.api.wait_for_sync(sync, 120)["status"]
        seconds = time.monotonic() - cut_at
        cluster.network.mend(victim)
        _wait_until_it_works_again(cluster, victim)
        return {
            "status": status,
            "seconds": round(seconds, 1),
            "syncs": len(cluster.api.results(f"connections/{source}/syncs/")),
            "checks": len(checks(cluster.api, sync)),
            "versions": version_counts(database, source),
            "violations": list(invariants.histories_are_whole(database)),
        }


def _wait_until_it_works_again(cluster, machine):
    """Its fetch worker has one process, which takes new work only when it has had its say on the old."""

    def took_part():
        with Origin(HUB) as origin:
            site = Site(origin, 4)
            cluster.api.wait_for_sync(register(cluster.api, site.url)[1], 120)
            return machine in site.askers

    wait_until(took_part, 120)


if __name__ == "__main__":
    with running_cluster() as started:
        print(json.dumps(cut_a_worker_off(started)))
