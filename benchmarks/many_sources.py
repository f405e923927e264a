"""Many hosts at their polite pace, a rush of due sources, and healthy sources beside hostile ones."""

import gzip
import random
import tempfile
import time
import zlib
from argparse import Namespace
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import nginx, portal, product
from benchmarks.measures import Figures
from tests.support import pages
from tests.support.origin import Origin, Request, Response
from tests.support.receivers import Hook
from tests.support.waiting import wait_until

DEFAULT_RATE = 2
LATENCY = 0.2
GZIP = {"Content-Encoding": "gzip"}


def polite(options: Namespace, hosts: int = 100, pages_each: int = 50) -> Figures:
    """First capture over TLS and gzip, with latency, at the default rate."""
    with ExitStack() as stack:
        site = portal.Portal(Path(stack.enter_context(tempfile.TemporaryDirectory())), pages_each - 1, options.seed)
        bodies = {path: gzip.compress((site.www / path[1:]).read_bytes()) for path in ["/index.html", *site.laws]}

        def answer(request: Request) -> Response:
            time.sleep(LATENCY)
            return Response(bodies[request.path], headers=GZIP) if request.path in bodies else Response(status=404)

        origins = [stack.enter_context(Origin(f"127.0.2.{number + 1}", tls=True)) for number in range(hosts)]
        for origin in origins:
            origin.handle("*", answer)
        authorities = site.www / "authorities.pem"
        authorities.write_text("".join(origin.ca_pem for origin in origins))
        trust = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(authorities))
        datta = stack.enter_context(product.running(DATTA_HOST_RATE="", **trust))

        def capture() -> None:
            for origin in origins:
                datta.register(origin.url("/index.html"), max_pages=pages_each)
            datta.wait_for_syncs()

        cost = datta.measure(capture)
        demanded = (max(len(origin.log) for origin in origins) - 1) / DEFAULT_RATE
        return {
            "wall_s": cost.wall_s,
            "cpu_s": cost.cpu_s,
            "politeness_demands_s": demanded,
            "ratio": cost.wall_s / demanded,
            "syncs_completed": datta.ask("SELECT count(*) FROM monitor_run WHERE status = 'COMPLETED'"),
            "most_requests_to_a_host_in_a_second": max(map(_busiest_second, origins)),
        }


def rush(options: Namespace, sources: int = 10_000, hosts: int = 250) -> Figures:
    """One-page sources, all due in the same second, and a manual check made meanwhile."""
    with tempfile.TemporaryDirectory() as work, product.running() as datta:
        www = Path(work, "www")
        www.mkdir()
        (www / "lei.htm").write_text(pages.law())
        urls = [f"http://127.0.3.{number % hosts + 1}:{nginx.PORT}/lei.htm?{number}" for number in range(sources)]
        with nginx.serving(www, address="0.0.0.0"):
            manual = datta.register(f"{nginx.BASE}/lei.htm", max_depth=0)
            datta.sync(manual, first=True)
            idle = [datta.measure(lambda: datta.sync(manual)).wall_s for _ in range(5)]
            listing = Path(work, "sources.csv")
            listing.write_text("url,max_depth\n" + "".join(f"{url},0\n" for url in urls))
            datta.stack.run("import", listing, "--context", "Benchmark")
            datta.wait_for_syncs()
            datta.wait_for_index()
            due = datta.ask("SELECT now() + interval '3 s'")
            datta.ask("UPDATE monitor_monitoring SET next_check_at = %s WHERE connection_id <> %s", due, manual)
            scheduled = "FROM monitor_run WHERE trigger = 'SCHEDULED'"
            datta.wait_for(f"SELECT EXISTS (SELECT {scheduled})")
            busy = []
            while datta.ask(f"SELECT count(finished_at) {scheduled}") < sources:
                busy.append(_seconds_to_sync(datta, manual))
                time.sleep(1)
        return {
            "last_started_after_s": datta.ask(f"SELECT max(started_at) - %s {scheduled}", due).total_seconds(),
            "last_finished_after_s": datta.ask(f"SELECT max(finished_at) - %s {scheduled}", due).total_seconds(),
            "verified": datta.ask(f"SELECT count(*) {scheduled} AND status = 'NO_CHANGES'"),
            "slowest_manual_check_idle_s": max(idle),
            "slowest_manual_check_in_the_rush_s": max(busy),
        }


def hostile(options: Namespace, healthy: int = 20) -> Figures:
    """From asking for every check until each healthy source's alert has arrived."""
    with ExitStack() as stack:
        receiver, *origins = (stack.enter_context(Origin(f"127.0.4.{n + 1}")) for n in range(healthy + 4))
        datta = stack.enter_context(product.running(DATTA_HOST_RATE=""))
        hook = Hook(receiver)
        channel = datta.api.post("channels/", name="Receptor", kind="WEBHOOK", url=hook.url).json()["id"]
        datta.api.post("subscriptions/", channel=channel).raise_for_status()
        sources = [datta.register(origin.serve("/", pages.law()), max_depth=0) for origin in origins]
        datta.wait_for_syncs()
        bomb = _bomb()
        origins[0].handle("/", lambda request: Response(_drip(origins[0])))
        origins[1].handle("/", lambda request: Response(bomb, headers=GZIP))
        origins[2].handle("/", lambda request: Response(status=429, headers={"Retry-After": "5"}))
        for origin in origins[3:]:
            origin.serve("/", pages.law(days=random.Random(options.seed).randint(31, 99)))

        def alert() -> None:
            for source in sources:
                datta.api.post(f"connections/{source}/sync/").raise_for_status()
            wait_until(lambda: sum(event["type"] == "changes" for event in hook.bodies()) >= healthy)

        return {"all_alerted_after_s": datta.measure(alert).wall_s}


def _seconds_to_sync(datta: product.Datta, source: int) -> float:
    start = time.monotonic()
    datta.sync(source)
    return time.monotonic() - start


def _busiest_second(origin: Origin) -> int:
    times = sorted(request.time for request in origin.log)
    return max(bisect_left(times, moment + 1) - position for position, moment in enumerate(times))


def _drip(origin: Origin) -> Iterator[bytes]:
    while not origin.closing.wait(1):
        yield b"x"


def _bomb(gigabytes: int = 1) -> bytes:
    packer, megabyte = zlib.compressobj(wbits=31), bytes(2**20)
    return b"".join([*(packer.compress(megabyte) for _ in range(gigabytes * 1024)), packer.flush()])
