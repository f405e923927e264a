"""DATTA beside its peers, on one portal, through the same scenarios in the same order."""

import os
import tempfile
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from benchmarks import changedetection, nginx, product
from benchmarks.measures import Cost, Figures, medians
from benchmarks.peers import Peer
from benchmarks.portal import Portal
from benchmarks.real_pages import RealPages

# Name: whether the server sends validators, and the noise of a new revision (None: no new revision).
SCENARIOS = {
    "S1 first capture": (True, None),
    "S2b nothing changed, 304s": (True, None),
    "S4 5% amended": (True, "none"),
    "S3 nothing changed, no validators": (False, None),
    "S5 5% amended, noise on every page": (False, "all"),
}


class Monitor(Protocol):
    def check(self) -> Cost: ...


def run(options: Namespace) -> Figures:
    names = ["datta", *options.peers]
    rounds = [{name: _scenarios(name, options) for name in names} for _ in range(options.repeat)]
    figures = medians(rounds)
    table = {scenario: {name: figures[name][scenario] for name in names} for scenario in figures["datta"]}
    for row in table.values():
        if options.peers:
            fastest = min(row[peer]["wall_s"] for peer in options.peers)
            row["times_the_fastest_peer"] = round(fastest / row["datta"]["wall_s"], 2)
    return table


def _scenarios(name: str, options: Namespace) -> Figures:
    figures = {}
    with tempfile.TemporaryDirectory() as work:
        www = Path(work, "www")
        portal = (
            RealPages(www, options.pages, options.real) if options.real else Portal(www, options.pages, options.seed)
        )
        with _monitor(name, options.venvs, Path(work, "peer"), list(portal.laws)) as monitor:
            for scenario, (validators, noise) in SCENARIOS.items():
                if noise == "none" and options.real:
                    continue
                markers = {amendment.path: amendment.marker for amendment in portal.amend(noise)} if noise else {}
                os.sync()
                with nginx.serving(portal.www, validators=validators) as log:
                    cost = monitor.check()
                figures[scenario] = {
                    "wall_s": cost.wall_s,
                    "cpu_s": cost.cpu_s,
                    "peak_mb": cost.peak_mb,
                    "fetched_mb": nginx.megabytes_served(log),
                    "missed": sum(marker not in cost.alerts.get(path, "") for path, marker in markers.items()),
                    "false_alarms": len(cost.alerts.keys() - markers.keys()),
                    **cost.more,
                }
    return figures


def _monitor(name: str, venvs: Path, work: Path, paths: list[str]) -> AbstractContextManager[Monitor]:
    if name == "datta":
        return product.running()
    if name == changedetection.PACKAGE:
        return changedetection.running(venvs, work, paths)
    return nullcontext(Peer(name, venvs, work, paths))
