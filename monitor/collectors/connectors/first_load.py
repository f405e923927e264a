"""Telling a source's first capture, which alerts no one, from what is published while it is under way."""

from monitor.collectors.connectors.cursor import Cursor, today_of
from monitor.models import Job, Run


def is_first_load(run: Run) -> bool:
    """Whether the present wave is part of the first capture."""
    return bool(run.state.get("baseline"))


def is_first_reading(job: Job) -> bool:
    """Whether this list is part of the first capture and was never read before."""
    target = job.target
    return target.links is None and (target.baseline or (is_first_load(job.run) and target.failures > 0))


def predates_source(job: Job, day: str) -> bool:
    """Whether this day is no later than the first sync's. A day in the future counts as today."""
    began = Cursor.of(job.connection.cursor).began
    return not began or min(day, today_of(job.run).isoformat()) <= began
