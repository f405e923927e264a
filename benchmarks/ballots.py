"""How fast ballots load from a mock house on loopback, and whether memory stays flat.

    python -m benchmarks.ballots [--house senado] [--ballots 100000]

One process runs the workers' own loops against a throwaway, durable Postgres; the mock runs in another.
"""

import argparse
import multiprocessing
import resource
import time
from multiprocessing.connection import Connection as Pipe
from typing import Any

import django
import psutil

from datta import config
from datta.embedded import valkey
from datta.embedded.postgres import Postgres
from datta.embedded.supervisor import Supervisor
from tests.support import services

SEATS = {"camara": 500, "senado": 80}
VOTES_A_DAY = {"camara": 10, "senado": 2}


def serve(house: str, ballots: int, pipe: Pipe) -> None:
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
        pipe.send((mock.url, days_ago(votes // VOTES_A_DAY[house] + 2).isoformat()))
        pipe.recv()


def measure(house: str, url: str, start_date: str) -> None:
    from django.core.management import call_command
    from django.db import connection

    from ingestion.legislative.models import Ballot
    from monitor.sources import context_named, ensure_source
    from tests.support.engine import work

    call_command("migrate", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        database = psutil.Process(cursor.fetchone()[0])
    values: dict[str, Any] = {"strategy": "API_CURSOR", "connector": house, "options": {"start_date": start_date}}
    source, _created = ensure_source(None, url=url, context=context_named("Benchmark"), **values)
    before = time.perf_counter(), time.process_time(), sum(database.cpu_times()[:2])
    work(timeout=600)
    after = time.perf_counter(), time.process_time(), sum(database.cpu_times()[:2])
    wall, worker, postgres = (end - start for start, end in zip(before, after, strict=True))
    count, peak = Ballot.objects.count(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count} ballots, sync {source.runs.get().status}, peak memory {peak:.0f} MB")
    print(f"wall {wall:.1f} s: {count / wall:.0f} a second")
    print(f"CPU {worker:.1f} s in the worker, {postgres:.1f} s in Postgres: {count / (worker + postgres):.0f} a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--house", choices=SEATS, default="camara")
    parser.add_argument("--ballots", type=int, default=100_000)
    options = parser.parse_args()
    home = services.isolate_process()
    django.setup()
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(options.house, options.ballots, theirs), daemon=True).start()
    settings = config.load()
    try:
        with Supervisor(settings.home) as supervisor:
            valkey.start(supervisor, settings.servers_dir)
            Postgres(supervisor, settings.servers_dir).start()
            measure(options.house, *ours.recv())
    finally:
        ours.send("done")
        services.discard(home)


if __name__ == "__main__":
    main()
