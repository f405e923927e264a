"""changedetection.io's interval between checks, and the hours that it may check in."""

import re
from dataclasses import dataclass, field
from datetime import time
from typing import Any

from django.utils.translation import gettext as _

from monitor.importing.monitors.schedules import DAY, HOUR, MINUTE, every
from monitor.importing.monitors.settings import MISSHAPEN, Settings

DEFAULT_INTERVAL = 3 * HOUR
_UNITS = {"weeks": 7 * DAY, "days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass
class Timing:
    interval: int = 0
    values: dict[str, Any] = field(default_factory=dict)  # a source's cron, window and zone


def timing_of(settings: Settings, usual_interval: int = DEFAULT_INTERVAL) -> Timing:
    interval = _seconds(settings, "time_between_check") or MINUTE * _number(settings, "minutes_between_check")
    cron, is_exact = every(interval or usual_interval)
    if interval and not is_exact:
        settings.omit("time_between_check", _("Um cron não tem este intervalo. Vale o mais próximo, abaixo dele."))
    timing = Timing(interval or usual_interval, {"cron": cron})
    limit = settings.inner("time_schedule_limit")
    if limit.flag("enabled") and not _apply_limit(limit, timing):
        settings.omit("time_schedule_limit", _("Não cabe em uma janela diária. O DATTA verifica a qualquer hora."))
    return timing


def _apply_limit(limit: Settings, timing: Timing) -> bool:
    """Only if each day that is on has the same hours, which end on that day and hold a check."""
    days = {name[:3].upper(): day for name in _WEEKDAYS if (day := limit.inner(name)).flag("enabled")}
    spans = {(day.text("start_time"), _seconds(day, "duration")) for day in days.values()}
    if len(spans) != 1:
        return False
    ((clock, length),) = spans
    if not re.fullmatch(r"(?:[01][0-9]|2[0-3]):[0-5][0-9]", clock):
        return False
    start = time.fromisoformat(clock)
    end = start.hour * HOUR + start.minute * MINUTE + length
    if end > DAY or length < MINUTE or timing.interval > DAY:
        return False
    if len(days) < len(_WEEKDAYS):
        timing.values["cron"] = f"{timing.values['cron'].removesuffix('*')}{','.join(days)}"
    if length < DAY:
        timing.values |= {"window_start": start, "window_end": time(end // HOUR % 24, end % HOUR // MINUTE)}
    if zone := limit.text("timezone"):
        timing.values["timezone"] = zone
    return True


def _seconds(settings: Settings, name: str) -> int:
    parts = settings.inner(name)
    return sum(_number(parts, unit) * seconds for unit, seconds in _UNITS.items())


def _number(settings: Settings, name: str) -> int:
    text = settings.text(name).removesuffix(".0") or "0"
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    settings.omit(name, MISSHAPEN)
    return 0
