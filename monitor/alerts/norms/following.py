"""Whether a subscription follows a norm, and whether an amendment touches the provisions that it follows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ingestion.norms.places import path_of
from ingestion.reading.structure import Address, address_of, address_or_none
from ingestion.reading.structure.prose import is_title
from monitor.alerts.norms.held import Held, HeldTexts
from monitor.alerts.routing.terms import terms_of
from monitor.models.alerts import Subscription
from monitor.models.norms import Amendment, DocumentNorm


def is_in_scope(subscription: Subscription, document: Held) -> bool:
    """By context, source and document, whatever norm it is."""
    return (
        document.context_id not in subscription.hidden
        and subscription.context_id in (None, document.context_id)
        and subscription.connection_id in (None, document.source_id)
        and subscription.document_id in (None, document.pk, document.part_of_id)
    )


def follows_document(subscription: Subscription, document: Held) -> bool:
    return subscription.norm_id in (None, document.norm_id) and is_in_scope(subscription, document)


def follows_norm(subscription: Subscription, norm_id: int, documents: Sequence[Held], origin: Held) -> bool:
    """Through one of the norm's `documents`, or by name. `origin` is the document that brings the news."""
    if subscription.norm_id == norm_id and is_in_scope(subscription, origin):
        return True
    return any(follows_document(subscription, each) for each in documents)


def followed_addresses(subscription: Subscription) -> Iterator[Address]:
    return filter(None, map(address_or_none, subscription.articles))


def _is_inside(address: Address, path: str) -> bool:
    """Whether the provision at `path` contains the one addressed. A bare number may be an article or an item."""
    readings = (replace(address, item=""), replace(address, article=""))
    return any(address_of(path).covers(path_of(each)) for each in readings if each)


class AmendedProvision:
    """One amendment, read at most once however many subscriptions ask."""

    def __init__(self, amendment: Amendment, texts: HeldTexts) -> None:
        self.amendment, self._texts = amendment, texts

    def passes(self, subscription: Subscription) -> bool:
        """By articles and terms. What cannot be judged passes."""
        if subscription.articles and not any(map(self.touches, followed_addresses(subscription))):
            return False
        if not (terms := terms_of(subscription)):
            return True
        # A query that names the amended norm is asked of the wording as that norm will have it.
        query = terms.query
        named = query.documents if query else ()
        document = DocumentNorm.objects.filter(pk__in=named, norm=self.amendment.norm_id).first() if named else None
        if self._is_unplaced and (document or not named):
            return True
        return terms.found_in(
            *self._wordings, document=document.pk if document else None, paths=[self.amendment.target]
        )

    def touches(self, address: Address) -> bool:
        amendment, target = self.amendment, self.amendment.address
        if not target:
            return self._is_unplaced
        if target.item and address.item:
            address = address.settled([amendment.target, *self._paths])
        if address.covers(amendment.target) or address.covers(amendment.new_target):
            return True
        if amendment.runs_on and target.article and not target.inner:
            number, _dash, _letter = address.article.partition("-")
            address = replace(address, article=number) if number == target.article else address
        # A new wording of a caput leaves its incisos and paragraphs as they are.
        return amendment.kind != Amendment.Kind.WORDED and _is_inside(address, amendment.target)

    @cached_property
    def _is_unplaced(self) -> bool:
        """It names no provision and may reach any: unlike a new ementa or heading."""
        amendment = self.amendment
        if amendment.address:
            return False
        if amendment.kind != Amendment.Kind.OTHER:
            return amendment.kind == Amendment.Kind.REVOKED
        return "revog" in amendment.text.casefold() or not (amendment.target or is_title(amendment.text))

    @cached_property
    def _paths(self) -> list[str]:
        return [each.path for each in self._texts.text_of(self.amendment.norm_id)]

    @cached_property
    def _wordings(self) -> tuple[str, str]:
        return self.amendment.text, self._texts.wording_before(self.amendment)
