"""Run benchmarks in a network namespace that has only loopback. Needs Linux, nginx, unshare and ip."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks import (
    amending,
    ballots,
    changedetection,
    collection,
    connectors,
    features,
    growth,
    many_sources,
    norm_pages,
    norm_syncs,
    passage_feed,
    peers,
    screens,
    search,
    side_by_side,
    teamwork,
)
from benchmarks.measures import medians
from datta import config
from datta.embedded import programs

SUITES = {
    "peers": side_by_side.run,
    "polite": many_sources.polite,
    "rush": many_sources.rush,
    "hostile": many_sources.hostile,
    "scaling": growth.scaling,
    "backlog": growth.backlog,
    "idle": growth.idle,
    "endurance": growth.endurance,
    "ballots": ballots.run,
    "screens": screens.run,
    "norm_pages": norm_pages.run,
    "norm_syncs": norm_syncs.run,
    "features": features.run,
    "teamwork": teamwork.run,
    "amending": amending.run,
    "collection": collection.run,
    "search": search.run,
    "connectors": connectors.run,
    "passage_feed": passage_feed.run,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--peers", nargs="*", choices=[*peers.PEERS, changedetection.PACKAGE], default=[*peers.PEERS])
    parser.add_argument("--venvs", type=Path, default=Path(".bench").resolve(), help="where the peers are installed")
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--real", type=Path, help="a folder of captured pages, for the peers and search suites")
    parser.add_argument("--passages", type=int, default=1_000_000, help="how many the search suite ends with")
    parser.add_argument("--repeat", type=int, default=3, help="rounds of the peers, scaling and norm_syncs suites")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.isolated:
        return _download_and_isolate(options)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for name in options.suites:
        print(json.dumps({name: medians([SUITES[name](options)])}, indent=1), flush=True)
    return 0


def _download_and_isolate(options: argparse.Namespace) -> int:
    if os.geteuid():
        sys.exit("The benchmarks need root, to make their network namespace.")
    if "peers" in options.suites:
        peers.install(options.venvs, options.peers)
    programs.find(config.load().servers_dir, "postgres")
    isolated = ["unshare", "--net", sys.executable, "-m", "benchmarks", *sys.argv[1:], "--isolated"]
    return subprocess.run(isolated, check=False).returncode


sys.exit(main())
