"""For a long run: SIMULATED_SEEDS=0:840 SIMULATED_SYNCS=12 pytest -s tests/simulator."""

import os

import pytest

from tests.simulator.run import simulate, tally

SITES_AT_ONCE = 20
FIRST, LAST = map(int, os.environ.get("SIMULATED_SEEDS", "0:12").split(":"))
SYNCS_EACH = int(os.environ.get("SIMULATED_SYNCS", "12"))


@pytest.mark.parametrize("first", range(FIRST, LAST, SITES_AT_ONCE))
def test_every_change_is_announced_or_the_source_is_unclean_and_nothing_else_is_announced(transactional_db, first):
    watches = simulate(range(first, min(first + SITES_AT_ONCE, LAST)), SYNCS_EACH)
    print("\nsimulated:", dict(tally(watches)))
    for watch in (watch for watch in watches if watch.faults):
        print(f"\nseed {watch.seed}: {watch.site.habits}", *watch.story, *watch.faults, sep="\n")
    assert [watch.faults[0] for watch in watches if watch.faults] == []
    assert tally(watches)["announcements"] > len(watches)
