"""What the pass over norms adds to a sync, and how long after it the pass ends."""

import os
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from benchmarks import nginx
from benchmarks.measures import Figures, medians
from benchmarks.portal import Portal
from benchmarks.product import running

_WITHOUT_THE_PASS = """
CREATE FUNCTION discard_row() RETURNS trigger LANGUAGE plpgsql
AS 'BEGIN NEW.document_id = 0; NEW.change_id = NULL; RETURN NEW; END';
CREATE TRIGGER discard BEFORE INSERT ON norms_pendinganalysis FOR EACH ROW EXECUTE FUNCTION discard_row()
"""


def run(options: Namespace) -> Figures:
    rounds = [
        {"with_the_pass": _syncs(options, with_pass=True), "without": _syncs(options, with_pass=False)}
        for _ in range(options.repeat)
    ]
    return medians(rounds)


def _syncs(options: Namespace, *, with_pass: bool) -> Figures:
    """Without the pass, whatever is queued for it names no document. Queueing, one statement a batch, is in both."""
    figures = {}
    with tempfile.TemporaryDirectory() as work, running() as datta:
        portal = Portal(Path(work, "www"), options.pages, options.seed)
        if not with_pass:
            datta.ask(_WITHOUT_THE_PASS)
        for scenario in ("first capture", "5% amended"):
            os.sync()
            with nginx.serving(portal.www):
                cost = datta.measure(datta.sync_portal)
            closed_at = time.monotonic()
            datta.wait_for_norms()
            figures[scenario] = {"wall_s": cost.wall_s, "cpu_s": cost.cpu_s, "pass_s": time.monotonic() - closed_at}
            datta.wait_for_index()
            portal.amend("none")
    return figures
