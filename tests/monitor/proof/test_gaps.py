from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.proof.gaps import MOST_COUNTED, Coverage
from monitor.proof.schedule_history import EVER, NEVER, Cause, SchedulePeriod
from monitor.schedule import Schedule

DAILY = Schedule("0 0 6 * * *", "UTC")
OK = "NO_CHANGES"


def at(day, hour=6, minute=0):
    return datetime(2026, 3, day, hour, minute, tzinfo=UTC)


def ended(*days, status=OK):
    return [(at(day, 6, 1), status) for day in days]


def coverage(endings, rules=None, start=None, end=None, now=None):
    rules = {EVER: Cause.UNREGISTERED, at(1): DAILY} | (rules or {})
    schedules = [SchedulePeriod(since, until, rules[since]) for since, until in pairwise([*sorted(rules), NEVER])]
    return Coverage(schedules, sorted(endings), start or at(1), end or at(5, 12), now or at(30))


def gaps(found):
    return [(gap.start, gap.end, gap.cause, gap.missed) for gap in found.gaps]


def test_a_schedule_that_was_kept_has_no_gap():
    found = coverage(ended(1, 2, 3, 4, 5))
    assert (found.gaps, found.met, found.missed, found.percent) == ([], 5, 0, 100)


def test_a_gap_runs_from_the_missed_time_to_the_next_complete_sync():
    found = coverage(ended(1, 2, 5))
    assert gaps(found) == [(at(3), at(5, 6, 1), Cause.MISSED, 2)]
    assert (found.met, found.percent) == (3, 52.9)


@pytest.mark.parametrize("status", ["FAILED", "PARTIAL"])
def test_an_incomplete_sync_is_not_coverage(status):
    assert gaps(coverage(ended(1, 2, 4, 5) + ended(3, status=status))) == [(at(3), at(4, 6, 1), status, 1)]


def test_a_sync_is_in_time_for_an_hour():
    assert coverage([*ended(1, 2, 4, 5), (at(3, 6, 59), OK)]).gaps == []
    assert gaps(coverage([*ended(1, 2, 4, 5), (at(3, 7, 1), OK)])) == [(at(3), at(3, 7, 1), Cause.MISSED, 1)]


def test_a_time_that_has_just_come_is_no_gap_until_its_sync_fails():
    now = at(2, 6, 5)
    assert coverage(ended(1), end=now, now=now).gaps == []
    assert gaps(coverage(ended(1) + ended(2, status="FAILED"), end=now, now=now)) == [(at(2), now, Cause.FAILED, 1)]


def test_a_gap_that_began_before_the_period_is_still_a_gap():
    found = coverage(ended(1) + ended(2, status="FAILED"), start=at(2, 10), end=at(2, 20))
    assert (gaps(found), found.percent) == ([(at(2, 10), at(2, 20), Cause.FAILED, 0)], 0)


def test_time_switched_off_is_a_gap_whatever_is_checked_by_hand_and_lasts_until_the_next_sync():
    found = coverage([*ended(1, 2, 5), (at(3, 15), OK)], {at(2, 12): Cause.DISABLED, at(4, 12): DAILY})
    assert gaps(found) == [(at(2, 12), at(4, 12), Cause.DISABLED, 0), (at(4, 12), at(5, 6, 1), Cause.WAITING, 0)]


def test_each_time_is_judged_by_the_schedule_then_in_force():
    weekly = Schedule("0 0 6 * * MON", "UTC")
    assert coverage(ended(1, 2), {at(2, 12): weekly}).gaps == []
    assert gaps(coverage(ended(1, 2), {at(2, 12): weekly, at(4, 12): DAILY})) == [(at(5), at(5, 12), Cause.MISSED, 1)]


def test_a_window_puts_the_scheduled_time_off():
    nightly = Schedule("0 0 6 * * *", "UTC", time(22), time(2))
    assert coverage([*ended(1), *((at(day, 22, 1), OK) for day in (2, 3, 4))], {at(1): nightly}).gaps == []


def test_nothing_is_claimed_from_before_the_source_was_registered_or_first_checked():
    found = coverage(ended(2, 3, 4, 5), start=at(1, 0))
    assert gaps(found) == [(at(1, 0), at(1), Cause.UNREGISTERED, 0), (at(1), at(2, 6, 1), Cause.MISSED, 1)]


def test_a_month_missed_second_by_second_is_not_counted_to_the_end():
    found = coverage(ended(1), {at(1): Schedule("* * * * * *", "UTC")}, end=at(29))
    assert (found.gaps[-1].missed, found.missed_more) == (MOST_COUNTED, True)


minutes = st.integers(1, 6 * 24 * 60).map(lambda count: at(1) + timedelta(minutes=count, seconds=30))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(minutes, st.sampled_from([OK, OK, "FAILED", "PARTIAL"])), max_size=40), minutes, minutes)
def test_gaps_agree_with_the_rule_applied_to_each_hour(endings, one, other):
    start, end = min(one, other), max(one, other) + timedelta(minutes=1)
    found = coverage(endings, {at(1): Schedule("0 0 */6 * * *", "UTC")}, start, end)
    complete = [moment for moment, status in endings if status == OK]
    times = [at(1) + timedelta(hours=6 * n) for n in range(26)]
    missed = [due for due in times if not any(due <= moment < due + timedelta(hours=1) for moment in complete)]
    for moment in (at(1) + timedelta(hours=n, minutes=10) for n in range(150)):
        uncovered = any(due <= moment and not any(due <= done <= moment for done in complete) for due in missed)
        assert any(gap.start <= moment < gap.end for gap in found.gaps) == (uncovered and start <= moment < end)
    assert found.missed == sum(start <= due <= end for due in missed)
    assert found.met + found.missed == sum(start <= due <= end for due in times)
