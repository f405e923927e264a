"""Spring's six-field cron: second, minute, hour, day of month, month, day of week. Unix's five fields too."""

import operator
import re
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from monitor.schedule.errors import ScheduleError
from monitor.schedule.fields import HOUR, MINUTE, MONTH, SECOND, DayRule, Month, day_rule, weekday_rule

MAX_LENGTH = 500
# The rarest date, 29 February on a given weekday, comes back within 40 years.
_HORIZON_YEARS = 40
_EPOCH, _SECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(seconds=1)
_MONTH_SHAPES = [Month(weekday, length) for weekday in range(1, 8) for length in range(28, 32)]
_MACROS = {
    "@yearly": "0 0 0 1 1 *",
    "@annually": "0 0 0 1 1 *",
    "@monthly": "0 0 0 1 * *",
    "@weekly": "0 0 0 * * 0",
    "@daily": "0 0 0 * * *",
    "@midnight": "0 0 0 * * *",
    "@hourly": "0 0 * * * *",
}


@dataclass(frozen=True, eq=False)
class Cron:
    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    months: tuple[int, ...]
    days: Mapping[Month, tuple[int, ...]]

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Cron":
        fields = _fields(text)
        is_unix = len(fields) == 5
        second, minute, hour, day, month, weekday = _from_unix(*fields) if is_unix else fields
        # Spring fires only on days that both day fields accept. Unix, given both, fires on the days of either.
        on_either = is_unix and not any(field.startswith(("*", "?")) for field in (fields[2], fields[4]))
        return Cron(
            SECOND.values(second),
            MINUTE.values(minute),
            HOUR.values(hour),
            MONTH.values(month),
            _matching_days(_rules(day, day_rule), _rules(weekday, weekday_rule), on_either=on_either),
        )

    def next_after(self, moment: datetime, zone: ZoneInfo) -> datetime | None:
        """The first firing strictly after `moment`, in UTC; None if there is none.

        A local time that daylight saving skips does not fire, and one that it repeats fires twice.
        """
        # Asked from the start of the hour or minute, so that the many sources of one cron share their answers.
        second = (moment - _EPOCH) // _SECOND
        for step in (3600, 60, 1):
            firing = _first_after(self, second - second % step, zone)
            if firing is None or firing > moment:
                break
        return firing

    def _search(self, moment: datetime, zone: ZoneInfo) -> datetime | None:
        local = in_zone(moment, zone)
        moment = local.astimezone(UTC)
        # Within a repeated hour, clock times already passed come round again.
        repeat = local.replace(fold=1).astimezone(UTC) - moment
        second_pass = None
        for wall in self._wall_times(local - repeat):
            first, second = wall.astimezone(UTC), wall.replace(fold=1).astimezone(UTC)
            if first > second:  # The clock jumps over this time.
                continue
            if first > moment:
                return min(first, second_pass or first)
            if second > moment:
                second_pass = second_pass or second
        return second_pass

    def _wall_times(self, start: datetime) -> Iterator[datetime]:
        """Matching clock readings from the second of `start` on, whether or not they exist in its zone."""
        today = start.date()
        for day in self._dates(today):
            for clock in self._times(start.time() if day == today else time.min):
                yield datetime.combine(day, clock, start.tzinfo)

    def _dates(self, start: date) -> Iterator[date]:
        for year in range(start.year, min(start.year + _HORIZON_YEARS + 1, MAXYEAR)):
            for month in _from(self.months, start.month if year == start.year else 1):
                weekday, length = monthrange(year, month)
                first = start.day if (year, month) == (start.year, start.month) else 1
                for day in _from(self.days[Month(weekday + 1, length)], first):
                    yield date(year, month, day)

    def _times(self, start: time) -> Iterator[time]:
        for hour in _from(self.hours, start.hour):
            for minute in _from(self.minutes, start.minute if hour == start.hour else 0):
                for second in _from(self.seconds, start.second if (hour, minute) == (start.hour, start.minute) else 0):
                    yield time(hour, minute, second)


@lru_cache(maxsize=4096)
def _first_after(cron: Cron, second: int, zone: ZoneInfo) -> datetime | None:
    return cron._search(_EPOCH + second * _SECOND, zone)


def in_zone(moment: datetime, zone: ZoneInfo) -> datetime:
    if moment.tzinfo is None:
        raise TypeError("A schedule needs an aware datetime")
    return moment.astimezone(UTC).astimezone(zone)


def _from(values: tuple[int, ...], lowest: int) -> tuple[int, ...]:
    return values[bisect_left(values, lowest) :]


def _fields(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise ScheduleError("cron", f"A expressão cron passa de {MAX_LENGTH} caracteres.")
    if not "".join(text.split()).isprintable():
        raise ScheduleError("cron", "A expressão cron contém caracteres invisíveis; digite-a de novo.")
    fields = _MACROS.get(text.strip().lower(), text).split()
    if len(fields) in (5, 6):
        return fields
    if text.lstrip().startswith("@"):
        raise ScheduleError("cron", f"Atalho cron desconhecido. Use um destes: {', '.join(_MACROS)}.")
    raise ScheduleError(
        "cron",
        "A expressão cron deve ter cinco campos (minuto, hora, dia do mês, mês e dia da semana), "
        f"ou seis, com o segundo no início, mas tem {len(fields)}.",
    )


def _from_unix(minute: str, hour: str, day: str, month: str, weekday: str) -> list[str]:
    """Unix counts a step of weekdays from Sunday, and Spring from Monday."""
    return ["0", minute, hour, day, month, re.sub(r"\*(?=/)", "0-6", weekday)]


def _rules(text: str, parse_item: Callable[[str], DayRule]) -> list[DayRule]:
    return [parse_item(item) for item in ("*" if text == "?" else text).split(",")]


def _matching_days(
    by_number: list[DayRule], by_weekday: list[DayRule], *, on_either: bool
) -> dict[Month, tuple[int, ...]]:
    def accepted(rules: list[DayRule], month: Month) -> set[int]:
        return {day for rule in rules for day in rule(month) if 1 <= day <= month.length}

    join = operator.or_ if on_either else operator.and_
    return {
        month: tuple(sorted(join(accepted(by_number, month), accepted(by_weekday, month)))) for month in _MONTH_SHAPES
    }
