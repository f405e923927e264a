"""A subscription's filters on an act of the DOU: its issuing body, section and kind."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from ingestion.models import Change
from ingestion.search.words import spaced
from monitor.alerts.error_isolation import contained
from monitor.alerts.routing.matching import ChangedText, Matches
from monitor.alerts.routing.terms import terms_of
from monitor.collectors.connectors.dou_acts import is_act, mentions, passes, section_of
from monitor.models.alerts import Subscription

EXTRA = "extra"
SECTIONS = ("do1", "do2", "do3", "do1e", "do2e", "do3e", EXTRA)


def is_in_section(section: str, wanted: Sequence[str]) -> bool:
    """A section includes its extra editions."""
    return section in wanted or section[:3] in wanted or (EXTRA in wanted and section.endswith("e"))


def passes_act_filters(subscription: Subscription, stated: Mapping[str, Any]) -> bool:
    """`stated` is a version's metadata."""
    if not is_act(stated):
        return not subscription.wants_only_acts
    body, kind, section = stated.get("hierarchyStr", ""), stated.get("artType", ""), section_of(stated)
    return (
        passes(body, subscription.bodies)
        and passes(kind, subscription.kinds)
        and (not subscription.sections or not section or is_in_section(section, subscription.sections))
        and not mentions(body, subscription.excluded_bodies)
        and not mentions(kind, subscription.excluded_kinds)
        and not is_in_section(section, subscription.excluded_sections)
    )


class ChangedAct:
    """One change, which may be of an act. It is read at most once however many subscriptions ask."""

    def __init__(self, change: Change, text: ChangedText) -> None:
        self.change, self.text = change, text

    def passes(self, subscription: Subscription) -> bool:
        return not subscription.filters_acts or passes_act_filters(subscription, self._stated)

    def matches(self, subscription: Subscription) -> tuple[bool, Matches]:
        """A new act is one text: a query's terms may be in different paragraphs, and an exclusion in any."""
        is_whole = subscription.query and not subscription.articles and self.change.as_told.kind == Change.Kind.NEW
        if not (is_whole and is_act(self._stated) and self._paragraphs):
            return self.text.matches(subscription)
        with contained(f"Filtering act {self.change.pk}"):
            terms = terms_of(subscription)
            if not terms.found_among(
                [self._whole], self.change.document_id, [each["path"] for each in self._provisions]
            ):
                return False, None
            wanted = [term for query in terms.queries for term in query.wanted]
            return True, {
                at for at, words in enumerate(self._paragraphs) if any(term.matches(words) for term in wanted)
            } or None
        return True, None

    @property
    def _stated(self) -> dict[str, Any]:
        return self.text.facts.stated(self.change)

    @cached_property
    def _provisions(self) -> list[dict[str, Any]]:
        return list(self.text.content["provisions"])

    @cached_property
    def _paragraphs(self) -> list[str]:
        return [spaced(each["new"] or "") for each in self._provisions]

    @cached_property
    def _whole(self) -> str:
        return spaced("\n".join(each["new"] or "" for each in self._provisions))
