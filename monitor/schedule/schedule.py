"""A cron in a time zone, held back by an optional daily window."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from monitor.schedule.cron import Cron, in_zone
from monitor.schedule.errors import ScheduleError

PRESETS = {
    "0 0 6 * * *": "Diário às 06:00",
    "0 0 */6 * * *": "A cada 6 horas",
    "0 0 6 * * MON": "Semanal (segunda 06:00)",
}
RUNS_COMPARED = 12


@dataclass(frozen=True)
class Schedule:
    """The window includes its start, excludes its end and may cross midnight. Results are in UTC."""

    cron: str
    timezone: str
    window_start: time | None = None
    window_end: time | None = None

    def check(self) -> None:
        """Raise ScheduleError, naming the field, unless this schedule can be used."""
        if self.next_run(datetime.now(UTC)) is None:
            raise ScheduleError("cron", "Esta expressão cron nunca dispara: a data ou a hora indicada não existe.")

    def next_run(self, after: datetime) -> datetime | None:
        """The first firing after `after`, put off until the window opens if it falls outside."""
        firing = Cron.parse(self.cron).next_after(after, _zone(self.timezone))
        return None if firing is None else self.next_opening(firing)

    def upcoming(self, after: datetime, count: int) -> list[datetime]:
        runs: list[datetime] = []
        while len(runs) < count and (run := self.next_run(runs[-1] if runs else after)):
            runs.append(run)
        return runs

    def shortest_gap(self, after: datetime) -> timedelta | None:
        """Between two of the next runs. A cron such as `* 0 6 * * *` fires in bursts."""
        runs = self.upcoming(after, RUNS_COMPARED)
        return min((later - earlier for earlier, later in itertools.pairwise(runs)), default=None)

    def allows(self, moment: datetime) -> bool:
        window = self._window()
        if window is None:
            return True
        start, end = window
        clock = in_zone(moment, _zone(self.timezone)).time()
        return start <= clock < end if start < end else not end <= clock < start

    def next_opening(self, moment: datetime) -> datetime:
        """The first instant, from `moment` on, at which the window is open."""
        if self.allows(moment) or self.window_start is None:
            return moment.astimezone(UTC)
        openings = self._possible_openings(moment, self.window_start)
        return next(opening for opening in openings if opening > moment and self.allows(opening))

    def _possible_openings(self, moment: datetime, start: time) -> Iterator[datetime]:
        zone = _zone(self.timezone)
        today = in_zone(moment, zone).date()
        for days in itertools.count():
            wall = datetime.combine(today + timedelta(days), start, zone)
            # The two readings differ only where daylight saving skips or repeats the start.
            instant, latest = sorted(wall.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
            while instant <= latest:
                yield instant
                instant += timedelta(minutes=1)

    def _window(self) -> tuple[time, time] | None:
        start, end = self.window_start, self.window_end
        if start is None and end is None:
            return None
        if start is None:
            raise ScheduleError("window_start", "Informe também o início da janela, ou deixe o fim em branco.")
        if end is None:
            raise ScheduleError("window_end", "Informe também o fim da janela, ou deixe o início em branco.")
        if start == end:
            raise ScheduleError("window_end", "O fim da janela deve ser diferente do início.")
        return start, end


@cache
def _zone_names() -> set[str]:
    # "localtime" would mean something else on each worker's machine.
    return available_timezones() - {"localtime", "Factory"}


def _zone(name: str) -> ZoneInfo:
    if name not in _zone_names():
        raise ScheduleError("timezone", "Fuso horário desconhecido. Use um nome como America/Sao_Paulo.")
    return ZoneInfo(name)
