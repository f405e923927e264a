"""Watching many generated sites at once, with the workers' own loops."""

import random
from collections import Counter
from itertools import count

from monitor.alerts.incidents.runs import assess_closed_runs
from monitor.engine.runs.starting import request_run
from monitor.models import Run
from monitor.sources.link_report import LinkReport
from monitor.sources.service import context_named, ensure_source, update_source
from tests.simulator import events
from tests.simulator.invariants import CLEAN, Watch
from tests.simulator.site import Site
from tests.support.engine import work

SYNCS_TO_RECOVER = 3
_hosts = (f"127.1.{n // 250}.{n % 250 + 1}" for n in count())


def simulate(seeds, syncs_each):
    """Returns a watch for each seed, with its faults."""
    watches = [_start(seed) for seed in seeds]
    try:
        _finish(watches)
        for _ in range(syncs_each - SYNCS_TO_RECOVER - 1):
            for watch in watches:
                watch.story.append(f"  {' '.join(events.happen(watch))}")
            _reconcile([watch for watch in watches if watch.site.rng.random() < 0.05])
            _sync(watches)
        _recover(watches)
    finally:
        for watch in watches:
            watch.site.close()
    return watches


def tally(watches):
    return sum((watch.tally for watch in watches), Counter())


def _start(seed):
    site = Site(random.Random(seed), _hosts)
    habits = site.habits
    source, _created = ensure_source(
        None,
        url=site.root,
        context=context_named("Simulação"),
        strategy="DOWNLOAD_FILES" if habits.collects_files else "SCRAPE_TEXT",
        max_pages=habits.max_pages,
        monitoring={"change_policy": "APENAS_NOTIFICAR" if habits.holds_changes else "REINGERIR_AUTO"},
    )
    return Watch(seed, site, source)


def _sync(watches):
    for watch in watches:
        watch.site.round += 1
        request_run(watch.source, None)
    _finish(watches)


def _reconcile(watches):
    for watch in watches:
        watch.story.append("  reconciliation")
        request_run(watch.source, None, Run.Kind.RECONCILIATION)
    work(600)


def _finish(watches):
    work(600)
    while assess_closed_runs():
        pass
    for watch in watches:
        watch.last_run = run = watch.source.runs.first()
        watch.story.append(f"sync {watch.site.round}: {run.status} {run.error[:400]!r}")
        if run.pages_checked > watch.source.max_pages * 2 or "Erro interno" in run.error:
            watch.fault(f"{run.pages_checked} pages checked: {run.error}")
        watch.judge(run)


def _recover(watches):
    """Staying unclean would satisfy the invariants for ever, so each source must come clean once all is mended."""
    for watch in watches:
        events.mend(watch.site)
        watch.site.habits.max_pages = 500
        watch.source = update_source(watch.source, None, max_pages=500)
    for _ in range(SYNCS_TO_RECOVER):
        _sync(watches)
    for watch in watches:
        watch.one_text_per_act()
        failing = LinkReport(watch.source).rows("FAILING")
        # What was dropped and can no longer be had is for a curator to waive.
        if watch.last_run.status not in CLEAN and not (failing and all(_is_lost(watch, row) for row in failing)):
            watch.fault(f"never came clean: {watch.last_run.error}")


def _is_lost(watch, row):
    listed = [
        f"ato{act.number}{f'_Rev.{act.edition}' if watch.site.habits.revisions else ''}" for act in watch.site.listed
    ]
    return not row.listed and not any(f"{name}." in row.url or f"{name}-" in row.url for name in listed)
