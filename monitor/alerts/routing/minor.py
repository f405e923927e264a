"""Who is told of an edit outside a page's content: only the subscriptions that ask for it."""

from functools import cached_property

from ingestion.models import Change
from ingestion.search.words import spaced
from monitor.alerts.routing.terms import terms_of
from monitor.models.alerts import Subscription


class ChangedAside:
    """One change's asides, read at most once however many subscriptions ask."""

    def __init__(self, change: Change) -> None:
        self._change = change

    def interests(self, subscription: Subscription) -> bool:
        """A subscription to articles gets no minor changes, which never touch an article."""
        if not (subscription.minor and self._change.aside) or subscription.articles:
            return False
        if subscription.document_id not in (None, self._change.document_id, *self._other_documents):
            return False
        return terms_of(subscription).found_among(self._texts)

    @cached_property
    def _other_documents(self) -> list[int]:
        return list(self._change.shared.values_list("document", flat=True))

    @cached_property
    def _texts(self) -> list[str]:
        return [spaced(entry[side]) for entry in self._change.aside for side in ("old", "new")]
