"""A subscription's `keywords` and `query`, matched by the search's own code."""

from collections.abc import Sequence
from functools import cached_property

from ingestion.models import Document
from ingestion.search.expression import Either
from ingestion.search.query import Query, phrase_of
from ingestion.search.words import fold, spaced
from monitor.accounts.visibility import hidden_now, hiding
from monitor.models.alerts import Subscription
from monitor.norms.searching import read_query


class Terms:
    """One of the keywords must be there, and the query must match, where each is filled in."""

    def __init__(self, subscription: Subscription) -> None:
        self._subscription = subscription
        self._typed = subscription.keywords, subscription.query

    def __bool__(self) -> bool:
        return bool(self._phrases or self._subscription.query)

    @cached_property
    def _phrases(self) -> list[Query]:
        """An earlier release took a keyword of punctuation alone, which says nothing that can be looked for."""
        return [phrase_of(keyword) for keyword in self._subscription.keywords if fold(keyword)]

    @cached_property
    def keywords(self) -> Either | None:
        phrases = [phrase.literal.members[0] for phrase in self._phrases]
        return Either(tuple(phrases)) if phrases else None

    @cached_property
    def query(self) -> Query | None:
        """A norm that it names is looked for among the documents that the subscription follows, as a search would."""
        subscription = self._subscription
        if not subscription.query:
            return None
        scope = {"source__context": subscription.context_id, "source": subscription.connection_id}
        documents = Document.objects.filter(**{name: pk for name, pk in scope.items() if pk})
        with hiding(hidden_now() | subscription.hidden):
            return read_query(subscription.query, documents)

    @property
    def queries(self) -> list[Query]:
        return [*self._phrases, *filter(None, [self.query])]

    def found_in(self, *texts: str, document: int | None = None, paths: Sequence[str] = ()) -> bool:
        """True also when it has no terms. The texts may be those of the provisions at `paths` of a document."""
        return not self or self.found_among(list(map(spaced, texts)), document, paths)

    def found_among(self, texts: Sequence[str], document: int | None = None, paths: Sequence[str] = ()) -> bool:
        """As `found_in`, for texts that are already `spaced`."""
        keywords, query = self.keywords, self.query
        has_keyword = not keywords or any(map(keywords.matches, texts))
        return has_keyword and (not query or any(query.finds(words, document, paths) for words in texts))


def terms_of(subscription: Subscription) -> Terms:
    """Read once for as long as this copy of the subscription lives, which in routing is one batch."""
    terms: Terms | None = vars(subscription).get("_terms")
    if terms is None or terms._typed != (subscription.keywords, subscription.query):
        terms = vars(subscription)["_terms"] = Terms(subscription)
    return terms
