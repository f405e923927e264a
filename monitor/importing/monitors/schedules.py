"""Schedules that check at least as often as the other monitor did."""

from monitor.schedule import Cron

MINUTE, HOUR, DAY = 60, 3600, 86400

_OF_SIXTY, _OF_A_DAY = (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30), (1, 2, 3, 4, 6, 8, 12)
_EVERY = {
    **{n: f"*/{n} * * * * *" for n in _OF_SIXTY},
    **{n * MINUTE: f"0 */{n} * * * *" for n in _OF_SIXTY},
    **{n * HOUR: f"0 0 */{n} * * *" for n in _OF_A_DAY},
    DAY: "0 0 6 * * *",
    7 * DAY: "0 0 6 * * MON",
    31 * DAY: "0 0 6 1 * *",
}


def every(seconds: int) -> tuple[str, bool]:
    """The cron with the longest even interval that is not longer than this, and whether it is just this."""
    return _EVERY[max(each for each in _EVERY if each <= seconds)].replace("*/1 ", "* "), seconds in _EVERY


def covering(one: str, other: str) -> str:
    """A cron that fires whenever either does: one of them, if it can. Raises ScheduleError."""
    first, second = Cron.parse(one), Cron.parse(other)
    for text, wide, narrow in ((one, first, second), (other, second, first)):
        if _has_days_of(wide, narrow) and all(
            set(a) >= set(b) for a, b in zip(_times(wide), _times(narrow), strict=True)
        ):
            return text
    times = (sorted({*a, *b}) for a, b in zip(_times(first), _times(second), strict=True))
    return " ".join([*(",".join(map(str, values)) for values in times), "* * *"])


def _times(cron: Cron) -> list[tuple[int, ...]]:
    return [cron.seconds, cron.minutes, cron.hours]


def _has_days_of(wide: Cron, narrow: Cron) -> bool:
    return set(wide.months) >= set(narrow.months) and all(set(wide.days[m]) >= set(narrow.days[m]) for m in wide.days)
