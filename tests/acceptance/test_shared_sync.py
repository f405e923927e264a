import subprocess
from collections import Counter
from contextlib import contextmanager

import psutil

from tests.support.origin import Response
from tests.support.pages import index, law
from tests.support.stack import DATTA, Stack
from tests.support.waiting import wait_until

PAGES = 500
RATE = 80


@contextmanager
def another_fetch_worker(stack, alive):
    argv = [*DATTA, "worker", "fetch", "--concurrency", "1", "--alive-file", str(alive)]
    with subprocess.Popen(argv, env=stack.env) as worker:
        try:
            wait_until(alive.exists, message="the second worker to connect")
            yield worker.pid
        finally:
            worker.terminate()


def owner_of(port, workers):
    """The worker whose pool holds the client's end of a connection."""
    for worker in workers:
        for child in psutil.Process(worker).children():
            if any(each.laddr.port == port for each in child.net_connections("tcp4")):
                return worker
    return None


def test_two_workers_share_one_sync_and_keep_the_hosts_rate(origin, register, tmp_path):
    paths = [f"/lei{number}.htm" for number in range(1, PAGES)]
    owners = {}

    def answer(request):
        if request.client_port not in owners:
            owners[request.client_port] = owner_of(request.client_port, workers)
        return Response(law(title=f"Lei {request.path}"))

    for path in paths:
        origin.handle(path, answer)
    with Stack(DATTA_HOST_RATE=str(RATE)) as stack, another_fetch_worker(stack, tmp_path / "alive") as second:
        workers = [stack.pid("fetch"), second]
        sync = register(origin.serve("/", index(*paths)), on=stack, max_pages=PAGES).first_sync

    assert (sync["status"], sync["pages_checked"], sync["documents_new"]) == ("COMPLETED", PAGES, PAGES)
    assert sorted(request.path for request in origin.log) == sorted(["/robots.txt", "/", *paths])
    shares = Counter(owners[request.client_port] for request in origin.log if request.path in paths)
    assert shares.keys() == set(workers)
    assert min(shares.values()) >= PAGES // 10

    # A busy machine can log together requests that left in step, but only one from each connection.
    slack = len({request.client_port for request in origin.log})
    times = sorted(request.time for request in origin.log)
    assert max(sum(start <= time < start + 1 for time in times) for start in times) <= RATE + slack
    assert len(times) - 1 <= RATE * (times[-1] - times[0])
