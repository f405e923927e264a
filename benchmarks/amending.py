"""An act amends a law that people follow: from the sync to their alerts, then its pages, an agent and the commands."""

import asyncio
import random
import time
from argparse import Namespace
from contextlib import closing
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks import nginx, portal
from benchmarks.measures import Figures, medians
from benchmarks.staging import ALL_TOLD, served_folder, settle, subscribe
from benchmarks.stopwatch import REPEATS, Stopwatch
from tests.support import pages
from tests.support.receivers import Mailbox
from tests.support.stack import DATTA

LAW = "Lei nº 7.001, de 3 de maio de 2010"
ENACTS = "O PRESIDENTE DA REPÚBLICA Faço saber que o Congresso Nacional decreta e eu sanciono a seguinte Lei:"
# Bytes of the law, how many of its articles the act rewords, and how many people follow it.
SIZES = {"small": (30_000, 1, 1), "large": (2_000_000, 500, 100)}


def run(options: Namespace) -> Figures:
    return {name: amend(random.Random(options.seed), *size) for name, size in SIZES.items()}


def amend(rng: random.Random, size: int, articles: int, followers: int) -> Figures:
    with closing(Mailbox()) as mailbox, served_folder(DATTA_EMAIL_URL=mailbox.url) as (www, watch):
        datta, lines = watch.datta, portal.law(rng, size)
        law, act = www / "lei.htm", www / "ato.htm"
        _write(law, LAW.upper(), "Dispõe sobre os contratos.", ENACTS, *lines)
        (www / "index.html").write_text(pages.index("/lei.htm"))
        source = datta.register(f"{nginx.BASE}/index.html")
        settle(datta)
        for number in range(followers):
            chosen = {"articles": [str(number)]} if number % 2 else {}
            subscribe(datta, "EMAIL", f"mailto:tema{number}@example.org", norm=LAW, impact=True, **chosen)
        feed = datta.api.post("subscriptions/", via="FEED", norm=LAW).json()

        caputs = [at for at, line in enumerate(lines) if line.startswith("Art. ") and line.endswith(".")]
        reworded = {at: f"{' '.join(lines[at].split()[:2])} {portal.sentence(rng)}." for at in caputs[:articles]}
        _write(
            act,
            *("LEI Nº 9.001, DE 1º DE MARÇO DE 2026", f"Altera a {LAW}.", ENACTS),
            f"Art. 1º A {LAW}, passa a vigorar com as seguintes alterações:",
            *(f"“{wording}” (NR)" for wording in reworded.values()),
            "Art. 2º Esta Lei entra em vigor em 1º de janeiro de 2099.",
        )
        (www / "index.html").write_text(pages.index("/lei.htm", "/ato.htm"))
        _sync_until(watch, source, "the act, until its followers are told", "ANNOUNCED", articles)
        _commands(watch, law, act)
        _look(watch, feed["calendar_url"])
        _agent(watch)
        _write(law, LAW.upper(), "Dispõe sobre os contratos.", ENACTS, *(dict(enumerate(lines)) | reworded).values())
        _sync_until(watch, source, "the law catches up, until they are told", "CONSOLIDATED", articles)
        return watch.figures


def _write(file: Path, *lines: str) -> None:
    file.write_text(portal.page(lines[0], "\n".join(map(portal.markup, lines[1:]))), encoding="utf-8")


def _sync_until(watch: Stopwatch, source: int, name: str, state: str, amendments: int) -> None:
    datta = watch.datta
    with watch.timing(name):
        datta.sync(source)
        datta.wait_for_norms()
        datta.wait_for(ALL_TOLD)
    if (found := datta.api.get("amendments/", urn=LAW, state=state).json()["count"]) != amendments:
        raise RuntimeError(f"{found} amendments are {state}, and not {amendments}")
    settle(datta)


def _commands(watch: Stopwatch, law: Path, act: Path) -> None:
    watch.command("datta norm, the law", "norm", law, "--json")
    watch.command("datta norm, the act", "norm", act, "--json")
    with watch.timing("datta consolidate"):
        watch.datta.stack.run("consolidate", law, act, check=False)  # it exits with 1 for a difference
    watch.command("datta search", "search", "Lei 7.001 art. 2")


def _look(watch: Stopwatch, calendar_url: str) -> None:
    api = watch.datta.api
    [norm] = api.results("norms/", urn=LAW)
    [document], [amendment, *_] = norm["documents"], api.results("amendments/", urn=LAW)
    [change] = [change["id"] for change in api.results("changes/", document=amendment["act"])]
    for name, path in {
        "the norm": f"norms/norm/{norm['id']}/change/",
        "its amendments": f"norms/norm/{norm['id']}/amendments/",
        "one of its articles": f"norms/norm/{norm['id']}/provision/?path=Art. 2º",
        "its text": f"research/documents/{document}/text/",
        "the act's change": f"ingestion/change/{change}/change/",
        "the calendar": "norms/norm/calendar/",
    }.items():
        watch.repeated(f"admin: {name}", partial(watch.page, path))
    for name, path in {
        "100 amendments": f"amendments/?document={document}&page_size=100",
        "100 citations": f"citations/?document={document}&page_size=100",
        "the act's change": f"changes/{change}/",
        "a provision": f"documents/{document}/provision/?article=2",
    }.items():
        watch.repeated(f"api: {name}", partial(api.get, path))
    watch.repeated("calendar feed", partial(api.session.get, calendar_url))


def _agent(watch: Stopwatch) -> None:
    stack = watch.datta.stack
    env = {"DATTA_HOME": str(stack.home), "DATTA_TOKEN": stack.run("token", "admin").stdout.strip()}
    command, *arguments = map(str, DATTA)
    tools = {
        "search": {"query": "multa do contrato de concessão"},
        "read_provision": {"norm": LAW, "provision": "art. 2º"},
        "list_changes": {"norm": LAW},
        "list_amendments": {"norm": LAW},
    }

    async def talk() -> None:
        async with Client(StdioServerParameters(command=command, args=[*arguments, "mcp"], env=env)) as client:
            for tool, asked in tools.items():
                rounds = []
                for _ in range(REPEATS):
                    start = time.perf_counter()
                    if (await client.call_tool(tool, asked)).is_error:
                        raise RuntimeError(f"The tool {tool} failed")
                    rounds.append({"wall_ms": 1000 * (time.perf_counter() - start)})
                watch.figures[f"agent: {tool}"] = medians(rounds)

    asyncio.run(talk())
