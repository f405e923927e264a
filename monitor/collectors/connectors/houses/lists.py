"""What the lists of a run add up to, once all their pages are in."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

from django.utils.translation import gettext as _

from ingestion.legislative.projection import TABLES
from monitor.collectors.connectors.cursor import windows
from monitor.collectors.connectors.houses.page import LIST
from monitor.models import Run


@dataclass
class Listing:
    kind: str
    first: str
    last: str
    ids: set[str] = field(default_factory=set)
    has_first_page: bool = False
    failed: bool = False

    @property
    def days(self) -> list[str]:
        if not self.first:
            return []
        period = date.fromisoformat(self.first), date.fromisoformat(self.last)
        return [day.isoformat() for day, _last in windows(*period, days=1)]

    def __str__(self) -> str:
        name = str(TABLES[self.kind]._meta.verbose_name_plural)
        if not self.first:
            return name
        first, last = (f"{date.fromisoformat(day):%d/%m/%Y}" for day in (self.first, self.last))
        return _("%(name)s de %(first)s a %(last)s") % {"name": name, "first": first, "last": last}


class Lists:
    def __init__(self, run: Run) -> None:
        listings: dict[tuple[str, str, str], Listing] = {}
        self.seen: defaultdict[str, set[str]] = defaultdict(set)  # by kind, on any page
        pages = run.checks.filter(target__role=LIST).values_list("target__hint", "target__links", "problem")
        for hint, ids, problem in pages.iterator():
            scope = hint["kind"], hint.get("first", ""), hint.get("last", "")
            listing = listings.setdefault(scope, Listing(*scope))
            listing.has_first_page |= hint.get("page", 1) == 1
            listing.failed |= bool(problem)
            if ids and not problem:
                listing.ids.update(ids)
                self.seen[listing.kind].update(ids)
        self.whole = [found for _scope, found in sorted(listings.items()) if found.has_first_page and not found.failed]
