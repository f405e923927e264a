"""What the suites that time features set up first: a site, subscribers, and a stack with no work left."""

import random
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import nginx, portal, product
from benchmarks.stopwatch import Stopwatch

ALL_TOLD = """
SELECT NOT EXISTS (SELECT FROM monitor_detection WHERE NOT routed)
   AND NOT EXISTS (SELECT FROM monitor_run WHERE NOT assessed)
   AND NOT EXISTS (SELECT FROM alerts_delivery WHERE status = 'PENDING' AND kind <> 'DIGEST')
"""


@contextmanager
def served_folder(**settings: str) -> Iterator[tuple[Path, Stopwatch]]:
    """A folder that nginx serves, and a new DATTA."""
    with tempfile.TemporaryDirectory() as work, product.running(**settings) as datta:
        www, watch = Path(work, "www"), Stopwatch(datta)
        www.mkdir()
        watch.log_in()
        with nginx.serving(www, address="0.0.0.0"):
            yield www, watch


def law_of_size(options: Namespace, size: int) -> str:
    return portal.page("Código", "\n".join(map(portal.markup, portal.law(random.Random(options.seed), size))))


def subscribe(datta: product.Datta, kind: str, url: str, **wishes: object) -> None:
    channel = datta.api.post("channels/", name=url, kind=kind, url=url).json()["id"]
    datta.api.post("subscriptions/", channel=channel, **wishes).raise_for_status()


def settle(datta: product.Datta) -> None:
    datta.wait_for_syncs()
    datta.wait_for_passes()
    datta.wait_for(ALL_TOLD)
