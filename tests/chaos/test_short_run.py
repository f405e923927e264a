from tests.chaos.faults import Faults
from tests.chaos.run import run


def test_nothing_is_lost_doubled_or_stuck_after_one_fault_of_each_kind():
    figures = run(faults=len(Faults.KINDS), seed=1, lease_seconds=3, pause=1.5)
    assert figures["violations"] == []
    assert figures["changes"] > 0
