"""How far a connector has got, and the date windows that take it further."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields
from datetime import date, timedelta
from typing import Any, NamedTuple, Self

from django.utils import timezone

from monitor.collectors.protocol import Request
from monitor.models import Connection, Run

DAY = timedelta(days=1)


class Window(NamedTuple):
    """Both days are included."""

    start: date
    end: date


def today_of(run: Run) -> date:
    return timezone.localdate(run.started_at, timezone.get_default_timezone())


def windows(start: date, end: date, days: int) -> Iterator[Window]:
    """Consecutive windows of at most this many days, none of which crosses a New Year."""
    while start <= end:
        last = min(start + (days - 1) * DAY, date(start.year, 12, 31), end)
        yield Window(start, last)
        start = last + DAY


@dataclass
class Cursor:
    """`Connection.cursor`. Dates are ISO text."""

    began: str = ""  # the day of the first sync
    loaded: bool = False  # the first load is over: what turns up from now on is news
    through: str = ""  # every window up to this day was loaded
    stalled: int = 0  # how many syncs in a row a failure has kept it from moving
    owed: dict[str, dict[str, Any]] = field(default_factory=dict)  # failed requests by URL, repeated until they work
    own: dict[str, Any] = field(default_factory=dict)  # for the connector's own use

    @classmethod
    def locked(cls, connection: Connection) -> Self:
        """As stored now, and safe from other writers until the transaction ends."""
        row = Connection.objects.filter(pk=connection.pk).select_for_update(no_key=True, of=["self"])
        return cls.of(row.values_list("cursor", flat=True).get())

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        return cls(**{item.name: stored[item.name] for item in fields(cls) if item.name in stored})

    def save(self, connection: Connection) -> None:
        connection.cursor = asdict(self)
        Connection.objects.filter(pk=connection.pk).update(cursor=connection.cursor)

    def rewind(self, run: Run) -> None:
        """If a clock that ran ahead moved it past today, go back to the last clean sync before that."""
        today = today_of(run).isoformat()
        self.began = min(self.began, today)
        if self.through > today:
            syncs = Run.objects.filter(connection=run.connection_id, kind=Run.Kind.SYNC)
            first_ahead = syncs.filter(started_at__gt=run.started_at).last()
            earlier = syncs.filter(pk__lt=(first_ahead or run).pk)
            clean = earlier.filter(status__in=(Run.Status.COMPLETED, Run.Status.NO_CHANGES)).first()
            self.through = today_of(clean).isoformat() if clean else self.began

    def owe(self, requests: Iterable[Request]) -> None:
        for request in requests:
            self.owed[request.url] = {"role": request.role, "hint": dict(request.hint), "baseline": request.baseline}

    def owed_requests(self) -> list[Request]:
        return [Request(url, always_read=True, **rest) for url, rest in self.owed.items()]


def ask_next_sync(connection: Connection, requests: Iterable[Request]) -> None:
    """Have the next sync fetch these, whatever its windows. Call it from `ParsedPage.load` or while planning."""
    cursor = Cursor.locked(connection)
    cursor.owe(requests)
    cursor.save(connection)
