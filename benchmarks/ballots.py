"""How fast ballots load from a mock house on loopback, and whether memory stays flat."""

import multiprocessing
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection as Pipe
from typing import Any

import django

from benchmarks import product
from benchmarks.measures import Figures
from tests.support import services

BALLOTS = 100_000
SEATS = {"camara": 500, "senado": 80}
VOTES_A_DAY = {"camara": 10, "senado": 2}


def run(options: Namespace) -> Figures:
    """A first load from each house, and one a quarter the size to compare memory with."""
    return {
        "camara_quarter": _first_load("camara", BALLOTS // 4),
        "camara": _first_load("camara", BALLOTS),
        "senado": _first_load("senado", BALLOTS),
    }


def _first_load(house: str, ballots: int) -> Figures:
    with _mock(house, ballots) as source, product.running() as datta:
        cost = datta.measure(lambda: datta.sync(datta.register(**source), first=True))
        stored = datta.ask("SELECT count(*) FROM legislative_ballot")
    return {
        "ballots": stored,
        "per_s": stored / cost.wall_s,
        "per_cpu_s": stored / cost.cpu_s,
        "peak_mb": cost.peak_mb,
    }


@contextmanager
def _mock(house: str, ballots: int) -> Iterator[dict[str, Any]]:
    """Yields the fields of a source that collects from it."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve, args=(house, ballots, theirs), daemon=True)
    server.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        ours.send("done")
        server.join()


def _serve(house: str, ballots: int, pipe: Pipe) -> None:
    """In a process of its own, since the mocks need Django."""
    home = services.isolate_process()
    django.setup()
    from tests.monitor.connectors.contract import days_ago
    from tests.monitor.connectors.mocks.camara import CamaraMock
    from tests.monitor.connectors.mocks.senado import SenadoMock
    from tests.support.origin import Origin

    with Origin() as origin:
        mock = (CamaraMock if house == "camara" else SenadoMock)(origin)
        votes = ballots // SEATS[house]
        for number in range(1, votes + 1):
            cast = {seat: "Sim" if (seat + number) % 3 else "Não" for seat in range(1, SEATS[house] + 1)}
            mock.add_vote(number, days_ago(number // VOTES_A_DAY[house]), cast)
        options = {"start_date": days_ago(votes // VOTES_A_DAY[house] + 2).isoformat()}
        pipe.send({"url": mock.url, "strategy": "API_CURSOR", "connector": house, "options": options})
        pipe.recv()
    services.discard(home)
