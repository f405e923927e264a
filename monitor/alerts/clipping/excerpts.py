"""The terms under which a clipping lists a change, each with the stretch of text that shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

from ingestion.diff.summary import shorten
from ingestion.models import Change
from ingestion.search.query import Query, phrase_of
from ingestion.search.snippets import Snippet, snippet
from ingestion.search.words import spaced
from monitor.alerts.routing.terms import terms_of
from monitor.alerts.wording.gist import PROVISIONS_READ, gist
from monitor.models.alerts import Subscription

OPENING_CHARS = 400
NO_TERM = ""


def excerpts_of(change: Change, asked: Sequence[tuple[Subscription, list[int] | None]]) -> dict[str, Snippet]:
    """By term. Each subscription comes with the positions of the provisions that passed its filters."""
    provisions = change.told_rows.values_list("provisions", flat=True).get()
    excerpts: dict[str, Snippet] = {}
    for subscription, matches in asked:
        chosen = [provisions[at] for at in matches if at < len(provisions)] if matches else provisions
        found = dict(_marked(subscription, chosen))
        excerpts = (found or {NO_TERM: _opening(chosen)}) | excerpts
    return excerpts


def _marked(subscription: Subscription, provisions: Sequence[dict[str, Any]]) -> Iterator[tuple[str, Snippet]]:
    """Each keyword that is there is a term. A query is one only alone: beside keywords, it narrows them."""
    terms = terms_of(subscription)
    if not terms:
        return
    sides = [" ".join(each[side] or "" for each in provisions) for side in ("new", "old")]
    words = list(map(spaced, sides))
    queries: dict[str, Query] = {keyword: phrase_of(keyword) for keyword in subscription.keywords}
    if not queries and terms.query:
        queries[subscription.query] = terms.query
    for label, query in queries.items():
        showing = [
            text for text, each in zip(sides, words, strict=True) if any(term.matches(each) for term in query.wanted)
        ]
        if showing or not subscription.keywords:
            yield label, snippet((showing or sides)[0], query)


def _opening(provisions: Sequence[dict[str, Any]]) -> Snippet:
    first = provisions[:PROVISIONS_READ]
    return Snippet(
        shorten(" ".join(first[at]["new"] or first[at]["old"] or "" for at in gist(first)), OPENING_CHARS), []
    )
