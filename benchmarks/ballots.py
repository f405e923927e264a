"""How fast ballots load from a mock house on loopback, and whether memory stays flat."""

from argparse import Namespace

from benchmarks import product
from benchmarks.connectors import mock_service
from benchmarks.measures import Figures

BALLOTS = 100_000


def run(options: Namespace) -> Figures:
    """A first load from each house, and one a quarter the size to compare memory with."""
    return {
        "camara_quarter": _first_load("camara", BALLOTS // 4, options.seed),
        "camara": _first_load("camara", BALLOTS, options.seed),
        "senado": _first_load("senado", BALLOTS, options.seed),
    }


def _first_load(house: str, ballots: int, seed: int) -> Figures:
    with mock_service(house, 0, ballots, seed) as pipe, product.running() as datta:
        source = pipe.recv()
        cost = datta.measure(lambda: datta.sync(datta.register(**source), first=True))
        stored = datta.ask("SELECT count(*) FROM legislative_ballot")
    return {
        "ballots": stored,
        "per_s": stored / cost.wall_s,
        "per_cpu_s": stored / cost.cpu_s,
        "peak_mb": cost.peak_mb,
    }
