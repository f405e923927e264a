"""Each connector against its mock on loopback: a first load, a sync with nothing new, and a reconciliation."""

import multiprocessing
import random
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from multiprocessing.connection import Connection as Pipe
from typing import Any

import django
from django.utils.timezone import localdate

from benchmarks import portal, product
from benchmarks.measures import Figures
from tests.support import services
from tests.support.origin import Origin

DAYS = 120
STEPS = 12  # of each matter
# By connector: how many matters or documents, and how many ballots, in the large load. The small one is a tenth.
LARGE = {
    "camara": (500, 100_000),
    "senado": (500, 100_000),
    "dou": (2000, 0),
    "inlabs": (20_000, 0),
    "querido-diario": (500, 0),
    "ons": (100, 0),
}
SEATS = {"camara": 500, "senado": 80}


def run(options: Namespace) -> Figures:
    with product.running() as datta:
        return {
            f"{connector}, {size}": measure(datta, connector, records // part, ballots // part, options.seed)
            for connector, (records, ballots) in LARGE.items()
            for size, part in (("small", 10), ("large", 1))
        }


def measure(datta: product.Datta, connector: str, records: int, ballots: int, seed: int) -> Figures:
    figures: Figures = {"records": records, "ballots": ballots}
    with mock_service(connector, records, ballots, seed) as pipe:
        fields, sources = pipe.recv(), []

        def load() -> None:
            sources.append(datta.register(**fields))
            datta.sync(sources[0], first=True)

        steps: dict[str, Callable[[], object]] = {
            "first_load": load,
            "nothing_new": lambda: datta.sync(sources[0]),
            "reconciliation": lambda: _reconcile(datta, sources[0]),
        }
        for name, step in steps.items():
            cost = datta.measure(step)
            pipe.send(0)
            figures[name] = {"wall_s": cost.wall_s, "cpu_s": cost.cpu_s, "peak_mb": cost.peak_mb}
            figures[name]["requests"] = pipe.recv()
            datta.wait_for_index()
    return figures


def _reconcile(datta: product.Datta, source: int) -> None:
    datta.api.post(f"connections/{source}/reconcile/").raise_for_status()
    datta.wait_for_syncs()
    latest = datta.api.get(f"connections/{source}/reconciliations/").json()["results"][0]
    if latest["status"] != "MATCHED":
        raise RuntimeError(f"The reconciliation ended {latest['status']}")


@contextmanager
def mock_service(connector: str, records: int, ballots: int, seed: int) -> Iterator[Pipe]:
    """The pipe gives the fields of a source.

    Then, sent a number, it publishes that many records today, and says how many requests came since the last time.
    """
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=_serve, args=(theirs, connector, records, ballots, seed), daemon=True)
    server.start()
    theirs.close()
    try:
        yield ours
    finally:
        ours.send(None)
        server.join()


def _serve(pipe: Pipe, connector: str, records: int, ballots: int, seed: int) -> None:
    """In a process of its own, since the mocks need Django."""
    home = services.isolate_process()
    django.setup()
    with Origin() as origin:
        mock, fields = publish(origin, connector, records, ballots, seed)
        pipe.send(fields)
        while (news := pipe.recv()) is not None:
            for number in range(records + 1, records + 1 + news):
                _add_record(mock, number, [localdate()], random.Random(number))
            records += news
            pipe.send(len(origin.log))
            origin.log.clear()
    services.discard(home)


def publish(origin: Origin, connector: str, records: int, ballots: int, seed: int) -> tuple[Any, dict[str, Any]]:
    """The connector's mock, filled, and the fields of a source that collects from it."""
    from tests.monitor.collectors.connectors.contract import days_ago
    from tests.monitor.collectors.connectors.mocks import camara, dou, inlabs, ons, querido_diario, senado

    mocks = camara.CamaraMock, senado.SenadoMock, dou.DouMock, querido_diario.QueridoDiarioMock, ons.OnsMock
    mock = next(each for each in (*mocks, inlabs.InlabsMock) if each.connector == connector)(origin)
    rng, days = random.Random(seed), [days_ago(ago) for ago in range(DAYS, 0, -1)]
    for number in range(1, records + 1):
        _add_record(mock, number, days[number * DAYS // (records + 1) :], rng)
    votes = ballots // SEATS[connector] if ballots else 0
    for number in range(1, votes + 1):
        cast = {seat: "Sim" if (seat + number) % 3 else "Não" for seat in range(1, SEATS[connector] + 1)}
        mock.add_vote(number, days[number * DAYS // (votes + 1)], cast)
    options = {} if connector == "ons" else {"start_date": days[0].isoformat()}
    fields = {"url": mock.url, "strategy": "API_CURSOR", "connector": connector, "options": options}
    return mock, fields | {"credentials": {"headers": mock.credentials}}


def _add_record(mock: Any, number: int, days: list[date], rng: random.Random) -> None:
    """It comes out on the first of these days."""
    name = f"n{number}"
    if mock.connector in SEATS:
        steps = [(day, portal.sentence(rng)) for day in sorted([days[0], *rng.choices(days[:20], k=STEPS - 1)])]
        mock.add_matter(number, days[0], summary=portal.sentence(rng), steps=steps)
    elif mock.connector in ("dou", "inlabs"):
        mock.publish(name, day=days[0], text="".join(map(portal.markup, portal.law(rng, 4000))))
    elif mock.connector == "querido-diario":
        mock.publish(name, day=days[0], scraped=datetime.combine(days[0], time(), UTC) + timedelta(seconds=number))
        mock.texts[f"{name}.txt"] = "\n\n".join(portal.law(rng, 60_000))
    else:
        mock.publish(name, days=number)
