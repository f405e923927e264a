import shutil
import signal
import subprocess

import pytest

from tests.operating.cluster import cut_a_worker_off, running_cluster
from tests.operating.network import HUB
from tests.operating.sites import Site, checks, register, version_counts
from tests.support.origin import Origin
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("ip") or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("network namespaces need root and iproute2")
    with running_cluster(DATTA_LEASE_SECONDS="3", DATTA_HOST_RATE="20") as started:
        yield started


def test_a_sync_ends_whole_without_the_worker_that_was_cut_off(cluster):
    figures = cut_a_worker_off(cluster, laws=12)
    del figures["seconds"]
    assert figures == {"status": "COMPLETED", "syncs": 1, "checks": 13, "versions": [1] * 12, "violations": []}


def test_busy_workers_drain_on_sigterm_and_one_that_joins_takes_a_share(cluster):
    with Origin(HUB) as origin, cluster.database() as database:
        site = Site(origin, 80, delay=0.2)
        source, sync = register(cluster.api, site.url)
        wait_until(lambda: len(site.askers) > 10)
        leaving = [workers["fetch"] for workers in cluster.workers.values()]
        for worker in leaving:
            worker.send(signal.SIGTERM)
        assert [worker.wait() for worker in leaving] == [0, 0, 0]
        left = "SELECT count(*) > 0, count(holder), sum(crashes) FROM monitor_job WHERE stage = 'fetch'"
        assert database.execute(left).fetchone() == (True, 0, 0)

        newcomer = cluster.network.add_machine()
        cluster.start_worker(newcomer, "fetch")
        assert cluster.api.wait_for_sync(sync)["status"] == "COMPLETED"
        assert newcomer in site.askers
        assert len(site.askers) == len(checks(cluster.api, sync)) - 1 == 80
        assert version_counts(database, source) == [1] * 80
