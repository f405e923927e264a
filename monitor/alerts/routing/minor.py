"""Who is told of an edit outside a page's content: only the subscriptions that ask for it."""

from functools import cached_property

from ingestion.models import Change
from monitor.alerts.routing.matching import fold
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
        return not subscription.keywords or any(fold(keyword) in self._text for keyword in subscription.keywords)

    @cached_property
    def _other_documents(self) -> list[int]:
        return list(self._change.shared.values_list("document", flat=True))

    @cached_property
    def _text(self) -> str:
        return "|".join(fold(entry[side]) for entry in self._change.aside for side in ("old", "new"))
