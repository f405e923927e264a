"""The part of the calendar that a subscription follows, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NotRequired, TypedDict

from django.utils import timezone
from django.utils.translation import gettext as _

from ingestion.diff.summary import shorten
from ingestion.models import Version
from monitor.alerts.norms import held
from monitor.alerts.norms.following import AmendedProvision, follows_document, follows_norm
from monitor.alerts.norms.held import HeldTexts
from monitor.alerts.routing.acts import passes_act_filters
from monitor.alerts.routing.terms import terms_of
from monitor.alerts.wording.norms import CLAUSE_CHARS
from monitor.alerts.wording.notices import absolute_url
from monitor.models.alerts import Subscription
from monitor.norms.calendar import Entry


class Event(TypedDict):
    """An entry as reminders keep it and webhooks show it."""

    on: str
    urn: str
    title: str
    summary: str
    clause: str
    url: str
    sources: NotRequired[list[int]]  # where it was read. Webhooks leave this out


class Calendar:
    """Reads what all subscriptions share once."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        amendments = [each for entry in entries for each in entry.amendments]
        texts = HeldTexts(timezone.now())
        self._entries = entries
        self._amended = {each.pk: AmendedProvision(each, texts) for each in amendments}
        self._acts = held.by_id({each.act_id for each in amendments})
        self._documents = held.by_norm({entry.norm.pk for entry in entries} | {each.norm_id for each in amendments})

    def of(self, subscription: Subscription) -> Iterator[Entry]:
        """Each entry has only the amendments that concern it, unless it follows the act itself."""
        for entry in self._entries:
            concerned = tuple(
                each
                for each in entry.amendments
                if follows_norm(subscription, each.norm_id, self._documents[each.norm_id], self._acts[each.act_id])
                and self._amended[each.pk].passes(subscription)
                and self._passes_as_act(subscription, each.act_id)
            )
            if self._follows_act(subscription, entry):
                yield entry
            elif concerned:
                yield replace(entry, amendments=concerned)

    def _follows_act(self, subscription: Subscription, entry: Entry) -> bool:
        # A provision's number with no norm or document beside it means nothing in each new act of a gazette.
        if subscription.articles and not (subscription.norm_id or subscription.document_id):
            return False
        is_held = any(
            follows_document(subscription, each) and self._passes_as_act(subscription, each.pk)
            for each in self._documents[entry.norm.pk]
        )
        is_named = bool(subscription.norm_id or subscription.document_id)
        return is_held and (is_named or terms_of(subscription).found_in(entry.norm.name, entry.norm.ementa))

    def _passes_as_act(self, subscription: Subscription, document_id: int) -> bool:
        return not subscription.filters_acts or passes_act_filters(subscription, self._stated.get(document_id, {}))

    @cached_property
    def _stated(self) -> dict[int, dict[str, Any]]:
        documents = {*self._acts, *(each.pk for found in self._documents.values() for each in found)}
        return dict(
            Version.objects.filter(document__in=documents, in_force=True).values_list("document", "snapshot__metadata")
        )


def event_of(entry: Entry) -> Event:
    return Event(
        on=entry.on.isoformat(),
        urn=entry.norm.urn,
        title=entry.title,
        summary=shorten(entry.summary, CLAUSE_CHARS),
        clause=shorten(entry.clause, CLAUSE_CHARS),
        url=absolute_url("admin:norms_norm_change", entry.norm.pk),
    )


def lines_of(event: Event) -> list[str]:
    return list(filter(None, [event["summary"], event["clause"] and _("O ato diz: “%s”") % event["clause"]]))
