"""Where the syncs that happened fall short of the schedule.

A complete sync covers the source until the next scheduled time. That time is met if another complete sync ends
before the following one, and within `TOLERANCE`; otherwise a gap runs from it to the next complete sync.
Ends count, not starts: a sync that waited three days for a worker checked nothing meanwhile.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from operator import attrgetter, itemgetter

from monitor.models import Run
from monitor.proof.schedule_history import EVER, NEVER, Cause, SchedulePeriod
from monitor.schedule import Schedule

TOLERANCE = timedelta(hours=1)
MOST_COUNTED = 1000  # a schedule may fire every second
COMPLETE = (Run.Status.COMPLETED, Run.Status.NO_CHANGES)

Ending = tuple[datetime, str]  # when a sync ended, and its status


@dataclass
class Gap:
    start: datetime
    end: datetime
    cause: Cause
    missed: int = 0  # scheduled times, up to MOST_COUNTED
    failed: int = 0  # syncs
    partial: int = 0

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    @property
    def missed_more(self) -> bool:
        return self.missed >= MOST_COUNTED


class Coverage:
    """`endings`, oldest first, run from the last complete sync before `start` to `TOLERANCE` after `end`."""

    def __init__(
        self,
        schedules: Sequence[SchedulePeriod],
        endings: Sequence[Ending],
        start: datetime,
        end: datetime,
        now: datetime,
    ) -> None:
        self.gaps: list[Gap] = []
        self.met = 0
        self._schedules, self._start, self._end, self._now = schedules, start, end, now
        self._failures = [ending for ending in endings if ending[1] not in COMPLETE]
        self._foreseen: tuple[Schedule | None, datetime, datetime] = None, EVER, EVER
        completions = (at for at, status in endings if status in COMPLETE)
        for previous, following in pairwise([EVER, *completions, NEVER]):
            self._examine(previous, following)

    @property
    def missed(self) -> int:
        return sum(gap.missed for gap in self.gaps)

    @property
    def missed_more(self) -> bool:
        return any(gap.missed_more for gap in self.gaps)

    @property
    def uncovered(self) -> timedelta:
        return sum((gap.length for gap in self.gaps), timedelta())

    @property
    def percent(self) -> float:
        """The share of the period that is covered. Rounded down, so that only a period with no gap reads 100."""
        period = self._end - self._start
        return (period - self.uncovered) * 1000 // period / 10

    def _examine(self, previous: datetime, following: datetime) -> None:
        """Find the gaps between two complete syncs."""
        lapsed = False
        for index in range(bisect_right(self._schedules, previous, key=attrgetter("end")), len(self._schedules)):
            period = self._schedules[index]
            since, until = max(previous, period.start), min(following, period.end)
            if since >= min(following, self._end):
                return
            if isinstance(period.rule, Cause):
                self._add_idle(since, until, period.rule)
                lapsed = period.rule != Cause.UNREGISTERED
            elif lapsed:
                self._add_lapse(since, until, period.rule, following)
            else:
                # A new source is due at once.
                due = since if previous == EVER else self._next(period.rule, since)
                if lapsed := due <= until and self._is_missed(due, period.rule, following):
                    self._add_lapse(due, until, period.rule, following)

    def _is_missed(self, due: datetime, schedule: Schedule, completed_at: datetime) -> bool:
        if due > self._end:
            return False
        deadline = min(due + TOLERANCE, self._next(schedule, due))
        if completed_at < deadline:
            self.met += due >= self._start
            return False
        return deadline <= self._now or bool(self._failures_within(due, self._now))

    def _next(self, schedule: Schedule, after: datetime) -> datetime:
        """The next scheduled time. The last answer is cached, since it is usually asked for twice in a row."""
        known, asked, answer = self._foreseen
        if known is not schedule or not asked <= after < answer:
            answer = schedule.next_run(after) or NEVER
            self._foreseen = schedule, after, answer
        return answer

    def _add_idle(self, since: datetime, until: datetime, cause: Cause) -> None:
        gap = Gap(max(since, self._start), min(until, self._end), cause)
        if self.gaps and (self.gaps[-1].end, self.gaps[-1].cause) == (gap.start, cause):
            self.gaps[-1].end = gap.end  # a manual check does not end a gap with no schedule
        elif gap.start < gap.end:
            self.gaps.append(gap)

    def _add_lapse(self, since: datetime, until: datetime, schedule: Schedule, completed_at: datetime) -> None:
        gap = Gap(max(since, self._start), min(until, self._end), Cause.MISSED)
        if gap.start >= gap.end:
            return
        due = self._next(schedule, gap.start - timedelta.resolution)
        while due <= gap.end and gap.missed < MOST_COUNTED and self._is_missed(due, schedule, completed_at):
            gap.missed, due = gap.missed + 1, self._next(schedule, due)
        # The sync that failed may have done so before the period began.
        statuses = self._failures_within(since, gap.end)
        gap.failed, gap.partial = statuses[Run.Status.FAILED], statuses[Run.Status.PARTIAL]
        if gap.failed or gap.partial:
            gap.cause = Cause.FAILED if gap.failed else Cause.PARTIAL
        elif not gap.missed and self._next(schedule, since - timedelta.resolution) > gap.start:
            gap.cause = Cause.WAITING
        self.gaps.append(gap)

    def _failures_within(self, start: datetime, end: datetime) -> Counter[str]:
        first = bisect_left(self._failures, start, key=itemgetter(0))
        last = bisect_right(self._failures, end, key=itemgetter(0))
        return Counter(status for _at, status in self._failures[first:last])
