"""The grammar of each cron field."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from monitor.schedule.errors import ScheduleError

SATURDAY, SUNDAY = 6, 7
_RANGE = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>\d+))?", re.ASCII)


class Month(NamedTuple):
    """All that a day rule needs to know of a month. Weekdays go from 1 (Monday) to 7."""

    first_weekday: int
    length: int

    def weekday(self, day: int) -> int:
        return (self.first_weekday + day - 2) % 7 + 1

    def days_on(self, weekday: int) -> list[int]:
        return list(range((weekday - self.first_weekday) % 7 + 1, self.length + 1, 7))


DayRule = Callable[[Month], list[int]]


@dataclass(frozen=True)
class Field:
    label: str
    lowest: int
    highest: int
    names: tuple[str, ...] = ()

    def values(self, text: str) -> tuple[int, ...]:
        return tuple(sorted({value for item in text.split(",") for value in self.expand(item)}))

    def expand(self, item: str) -> range:
        """The numbers meant by `*`, `a` or `a-b`, each with an optional `/step`."""
        match = _RANGE.fullmatch(item)
        if not match:
            raise self.error(f"“{item}” não é um valor, um intervalo (a-b) nem um passo (*/n)")
        step = int(match["step"] or 1)
        if step < 1:
            raise self.error(f"o passo de “{item}” deve ser pelo menos 1")
        if not match["first"]:
            return range(1 if self is WEEKDAY else self.lowest, self.highest + 1, step)
        first = self.number(match["first"])
        if not match["last"]:
            return range(first, (self.highest if match["step"] else first) + 1, step)
        if self is WEEKDAY and first == SUNDAY:
            first = 0
        last = self.number(match["last"])
        if first > last:
            raise self.error(f"o intervalo “{item}” é decrescente; divida-o em dois, separados por vírgula")
        return range(first, last + 1, step)

    def number(self, text: str) -> int:
        if text.upper() in self.names:
            return self.names.index(text.upper()) + 1
        if text.isdigit() and self.lowest <= int(text) <= self.highest:
            return int(text)
        names = f" nem um nome em inglês ({', '.join(self.names)})" if self.names else ""
        raise self.error(f"“{text}” não é um número de {self.lowest} a {self.highest}{names}")

    def error(self, reason: str) -> ScheduleError:
        return ScheduleError("cron", f"Expressão cron inválida no campo {self.label}: {reason}.")


SECOND = Field("segundo", 0, 59)
MINUTE = Field("minuto", 0, 59)
HOUR = Field("hora", 0, 23)
DAY = Field("dia do mês", 1, 31)
MONTH = Field("mês", 1, 12, ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"))
WEEKDAY = Field("dia da semana", 0, 7, ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"))


def day_rule(item: str) -> DayRule:
    """One item of the day-of-month list: a range, `L`, `L-n`, `LW` or `nW`."""
    if item == "LW":
        return lambda month: [month.length - max(0, month.weekday(month.length) - 5)]
    if match := re.fullmatch(r"L(?:-(0*[1-9][0-9]*))?", item):
        days_before_end = int(match[1] or 0)
        return lambda month: [month.length - days_before_end]
    if match := re.fullmatch(r"([0-9]+)W", item):
        day = DAY.number(match[1])
        return lambda month: [_nearest_working_day(month, day)] if day <= month.length else []
    days = list(DAY.expand(item))
    return lambda month: days


def weekday_rule(item: str) -> DayRule:
    """One item of the day-of-week list: a range, `dL` or `d#n`."""
    if match := re.fullmatch(r"([0-9]+|[A-Z]{3})(?:L|#(0*[1-9][0-9]*))", item.upper()):
        weekday = WEEKDAY.number(match[1])
        which = slice(int(match[2]) - 1, int(match[2])) if match[2] else slice(-1, None)
        return lambda month: month.days_on(weekday)[which]
    weekdays = WEEKDAY.expand(item)
    return lambda month: [day for each in weekdays for day in month.days_on(each)]


def _nearest_working_day(month: Month, day: int) -> int:
    weekday = month.weekday(day)
    if weekday == SATURDAY:
        return 3 if day == 1 else day - 1
    return day + 1 if weekday == SUNDAY else day
