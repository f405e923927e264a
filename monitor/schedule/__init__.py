"""When a source is due: a cron of five or six fields, a time zone and an optional daily window."""

from monitor.schedule.cron import Cron
from monitor.schedule.errors import ScheduleError
from monitor.schedule.schedule import PRESETS, Schedule

__all__ = ["PRESETS", "Cron", "Schedule", "ScheduleError"]
