"""What a batch of changes means for the followers of norms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from ingestion.models import Change
from monitor.accounts.visibility import Hidden, hiding
from monitor.alerts.error_isolation import contained
from monitor.alerts.norms import held
from monitor.alerts.norms.following import (
    AmendedProvision,
    followed_addresses,
    follows_document,
    follows_norm,
)
from monitor.alerts.norms.held import Held, HeldTexts
from monitor.alerts.norms.reasons import Reasons
from monitor.alerts.routing.terms import terms_of
from monitor.models.alerts import NormFollowUp, Subscription
from monitor.models.norms import Amendment, Bill, Citation, Norm
from monitor.norms.impact import citations_reached


class NormNews:
    """Reads what the pass found in these changes with a few queries, however many they are."""

    def __init__(self, changes: Sequence[Change], subscriptions: Sequence[Subscription]) -> None:
        self._subscriptions = subscriptions
        self._amendments: defaultdict[int | None, list[Amendment]] = defaultdict(list)
        self._bills: defaultdict[int | None, list[Bill]] = defaultdict(list)
        ids = [change.pk for change in changes]
        amendments = Amendment.objects.filter(announced_by__in=ids).select_related("norm")
        for amendment in amendments:
            self._amendments[amendment.announced_by_id].append(amendment)
        bills = Bill.objects.filter(announced_by__in=ids)
        for bill in bills:
            self._bills[bill.announced_by_id].append(bill)
        self._origins = held.by_id({change.document_id for change in changes})
        self._documents = held.by_norm({each.norm_id for each in amendments} | {each.norm_id for each in bills})
        self._former_norms = set(NormFollowUp.objects.filter(change__in=ids).values_list("change", "former_norm"))
        self._asking_impact = [each for each in subscriptions if each.impact]

    def is_of_its_norm(self, subscription: Subscription, change: Change) -> bool:
        is_now = subscription.norm_id in (None, self._origins[change.document_id].norm_id)
        return is_now or (change.pk, subscription.norm_id) in self._former_norms

    def followers(self, change: Change) -> Iterator[tuple[Subscription, Reasons]]:
        """A subscription comes once for each kind of reason."""
        if change.minor:
            return
        origin = self._origins[change.document_id]
        yield from self._of_amendments(change, origin)
        yield from self._of_bills(self._bills[change.pk], origin)
        if self._asking_impact:
            with contained(f"Finding the impact of change {change.pk}"):
                yield from self._of_impact(change, origin)

    def _of_amendments(self, change: Change, origin: Held) -> Iterator[tuple[Subscription, Reasons]]:
        amendments = self._amendments[change.pk]
        norms = {each.norm_id: self._documents[each.norm_id] for each in amendments}
        holders = frozenset(each.context_id for documents in norms.values() for each in documents)

        @cache
        def amended(hidden: Hidden) -> list[AmendedProvision]:
            """The former wording may decide a match, so it comes from a text that the subscriber sees."""
            texts = HeldTexts(change.detected_at)
            return [AmendedProvision(each, texts) for each in amendments]

        for subscription in self._subscriptions if amendments else ():
            followed = {pk for pk, documents in norms.items() if follows_norm(subscription, pk, documents, origin)}
            if not (subscription.changes and followed):
                continue
            concerned = [each for each in amended(subscription.hidden & holders) if each.amendment.norm_id in followed]
            # What cannot be judged passes.
            with contained(f"Filtering the amendments of document {origin.pk}"), hiding(subscription.hidden):
                concerned = [each for each in concerned if each.passes(subscription)]
            if concerned:
                documents = [each.pk for pk in followed for each in norms[pk] if follows_document(subscription, each)]
                ids = frozenset(each.amendment.pk for each in concerned)
                yield subscription, Reasons(amendments=ids, documents=frozenset(documents))

    def _of_bills(self, bills: list[Bill], origin: Held) -> Iterator[tuple[Subscription, Reasons]]:
        for bill in bills:
            for subscription in self._subscriptions:
                if (
                    subscription.bills
                    and follows_norm(subscription, bill.norm_id, self._documents[bill.norm_id], origin)
                    and terms_of(subscription).found_in(bill.ementa, bill.designation)
                ):
                    yield subscription, Reasons(bills=frozenset([bill.pk]))

    def _of_impact(self, change: Change, origin: Held) -> Iterator[tuple[Subscription, Reasons]]:
        amendments = self._amendments[change.pk]
        if not (amendments or (origin.norm_id and change.kind == Change.Kind.MODIFIED)):
            return
        own = Norm.objects.filter(pk=origin.norm_id or 0).first()
        citations = list(citations_reached(change, own, amendments).select_related("norm"))
        documents = held.by_id({each.document_id for each in citations})
        for subscription in self._asking_impact:
            addresses = list(followed_addresses(subscription))
            citing = frozenset(
                (each.document_id, each.path, _cited_name(each))
                for each in citations
                if follows_document(subscription, documents[each.document_id])
                and (not addresses or any(address.covers(each.path) for address in addresses))
            )
            if citing and (not terms_of(subscription) or terms_of(subscription).found_in(*_wordings(change))):
                yield subscription, Reasons(citing=citing)


def _wordings(change: Change) -> list[str]:
    provisions = change.told_rows.values_list("provisions", flat=True).get()
    return [each[side] or "" for each in provisions for side in ("old", "new")]


def _cited_name(citation: Citation) -> str:
    return ", ".join(filter(None, [citation.norm.name if citation.norm else "", citation.target]))
