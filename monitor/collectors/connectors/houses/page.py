from dataclasses import dataclass, field

from ingestion.legislative.records import Record
from monitor.collectors.connectors.first_load import is_first_reading
from monitor.collectors.protocol import Request
from monitor.models import Job

ROSTERS = ("legislator", "party", "body")
# A list's role. Its hint says which `kind` it lists, which `page` it is, and its `first` and `last` days, if any.
LIST = "list"


@dataclass
class Page:
    """One answer of a house, in the common model."""

    kind: str
    records: list[Record] = field(default_factory=list)
    incomplete: set[str] = field(default_factory=set)  # records some of whose steps or ballots could not be read
    listed: list[str] | None = None  # the ids on a page of a list
    gone: list[str] = field(default_factory=list)  # records that the house says it does not have
    stamp: str = ""  # while the list gives this same stamp, the answer need not be asked for again
    requests: list[Request] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    is_widened: bool = False  # a list read before, from which an earlier start date now selects more

    def is_first_capture(self, job: Job) -> bool:
        """Whether it is part of the first capture, and so alerts no one. A detail inherits this from its list."""
        target = job.target
        if self.listed is None:
            return target.baseline
        is_first_roster = self.kind in ROSTERS and target.links is None and "page" not in target.hint
        return is_first_roster or self.is_widened or is_first_reading(job)
