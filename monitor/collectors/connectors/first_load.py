"""Telling a source's first capture, which is news to no one, from what turns up while it is under way."""

from monitor.collectors.connectors.cursor import Cursor, today_of
from monitor.models import Job, Run


def is_first_load(run: Run) -> bool:
    """Whether the present wave is part of it."""
    return bool(run.state.get("baseline"))


def is_first_reading(job: Job) -> bool:
    """Whether this list is part of the first capture and was never read before."""
    target = job.target
    return target.links is None and (target.baseline or (is_first_load(job.run) and target.failures > 0))


def predates_source(job: Job, day: str) -> bool:
    """However long the first load drags on, what came out after it began is news. A source's clock may be ahead."""
    began = Cursor.of(job.connection.cursor).began
    return not began or min(day, today_of(job.run).isoformat()) <= began
