"""What a closed clipping holds, as far as whoever reads it now may see."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from ingestion.reading.folding import fold_letters
from ingestion.search.snippets import Snippet
from monitor.alerts.clipping.coverage import Standing
from monitor.alerts.norms.reasons import Reasons
from monitor.collectors.connectors.dou_acts import is_act, section_of
from monitor.models import Connection
from monitor.models.alerts import Delivery, DeliveryItem


class CoveredSource(NamedTuple):
    source: Connection
    standing: Standing
    checked_at: datetime | None


class Printed(NamedTuple):
    """Where a change was published. What its source does not state is empty."""

    body: str
    kind: str = ""
    section: str = ""
    edition: str = ""
    page: str = ""
    day: str = ""

    @classmethod
    def of(cls, stated: Mapping[str, Any], source: str) -> "Printed":
        if is_act(stated):
            section = section_of(stated)
            name = f"{section[2:3]} ({_('extra')})" if section.endswith("e") else section[2:3]
            kind, edition, page = (stated.get(each, "") for each in ("artType", "editionNumber", "numberPage"))
            return cls(stated.get("hierarchyStr") or source, kind, name, edition, page, stated["pubDate"])
        if city := stated.get("territory_name"):
            day = "/".join(reversed(stated["date"][:10].split("-")))
            return cls(f"{city}/{stated['state_code']}", edition=stated["edition"], day=day)
        return cls(source)

    def __str__(self) -> str:
        labels = (_("Seção %s"), _("edição %s"), _("página %s"), "%s")
        return " · ".join(label % value for label, value in zip(labels, self[2:], strict=True) if value)


@dataclass
class Line:
    """One change, under one term."""

    term: str
    printed: Printed
    item: DeliveryItem
    excerpt: Snippet

    @property
    def order(self) -> tuple[object, ...]:
        printed = self.printed
        place = printed.day.split("/")[::-1], printed.section, printed.page.zfill(6)
        return (
            not self.term,
            fold_letters(self.term),
            self.term,
            fold_letters(printed.body),
            *place,
            self.item.change_id,
        )

    @property
    def reasons(self) -> Reasons:
        return Reasons.read(self.item.reasons)


class Clipping:
    def __init__(self, delivery: Delivery) -> None:
        self.delivery = delivery
        self._stored: dict[str, Any] = delivery.clipping or {}
        self.title: str = self._stored["title"] or _("Clipping")
        self.has_csv: bool = self._stored["csv"]
        self.lacking_sections: list[str] = self._stored["lacking"]
        self.since, self.until = (datetime.fromisoformat(self._stored[end]) for end in ("since", "until"))

    @cached_property
    def sources(self) -> list[CoveredSource]:
        rows = self._stored["sources"]
        seen = Connection.objects.defer("cursor").in_bulk([pk for pk, _standing, _at in rows])
        found = [
            CoveredSource(seen[pk], Standing(standing), at and datetime.fromisoformat(at))
            for pk, standing, at in rows
            if pk in seen
        ]
        return sorted(found, key=lambda each: fold_letters(each.source.name))

    @property
    def has_no_source(self) -> bool:
        return bool(self._stored["has_no_source"]) or not self.sources

    @property
    def unverified(self) -> list[CoveredSource]:
        return [each for each in self.sources if each.standing != Standing.VERIFIED]

    @property
    def is_complete(self) -> bool:
        return not (self.unverified or self.lacking_sections or self.has_no_source)

    @cached_property
    def lines(self) -> list[Line]:
        """By term, then by issuing body, then in the order of the gazette's pages."""
        items = self.delivery.items.select_related("change__document__source", "change__snapshot")
        heavy = ("change__provisions", "change__links", "change__snapshot__packed_reading", "change__snapshot__headers")
        lines = []
        for item in items.defer(*heavy):
            change = item.change
            printed = Printed.of(change.snapshot.metadata if change.snapshot else {}, change.document.source.name)
            lines += [Line(term, printed, item, Snippet(*excerpt)) for term, excerpt in (item.excerpts or {}).items()]
        return sorted(lines, key=lambda line: line.order)

    @property
    def count(self) -> int:
        return len({line.item.pk for line in self.lines})

    def as_json(self) -> dict[str, Any]:
        """For a webhook, beside the changes."""
        return {
            "title": self.title,
            "since": self.since,
            "until": self.until,
            "complete": self.is_complete,
            "unverified": [{"connection": each.source.pk, "reason": each.standing.value} for each in self.unverified],
            "uncollected_sections": self.lacking_sections,
        }
