"""Telling a source's first capture, which is news to no one, from what turns up while it is under way."""

from monitor.collectors.connectors.cursor import Cursor, today_of
from monitor.collectors.protocol import Item
from monitor.models import Run


def is_first_load(run: Run) -> bool:
    """Whether the present wave is part of it."""
    return bool(run.state.get("baseline"))


def is_first_reading(item: Item) -> bool:
    """Whether this list is part of the first capture and was never read before."""
    target = item.target
    return target.links is None and (target.baseline or (is_first_load(item.run) and target.failures > 0))


def predates_source(item: Item, day: str) -> bool:
    """However long the first load drags on, what came out after it began is news. A source's clock may be ahead."""
    began = Cursor.of(item.connection.cursor).began
    return not began or min(day, today_of(item.run).isoformat()) <= began
