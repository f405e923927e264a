"""What a subscription would have been told of lately, worked out by the router itself."""

import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from ingestion.models import Change
from ingestion.search.entries import title_term
from ingestion.search.expression import any_of
from ingestion.search.lookup import opened_index
from ingestion.search.snippets import Snippet, snippet
from monitor.alerts.routing import reach
from monitor.alerts.routing.matching import NEWS, Matches, union
from monitor.alerts.routing.router import find_interests, load_detections
from monitor.alerts.routing.terms import Terms, terms_of
from monitor.models import Detection
from monitor.models.alerts import Subscription
from monitor.models.norms import Amendment

PERIOD = timedelta(days=30)
PATIENCE_SECONDS = 5
BATCH_SIZE = 100
MOST_SHOWN = 20


class Example(NamedTuple):
    change: Change
    path: str
    snippet: Snippet | None


@dataclass
class Preview:
    since: datetime  # later than the period's start, if there was no time to go through all of it
    complete: bool = True
    count: int = 0
    results: list[Example] = field(default_factory=list)  # the newest


def preview(subscription: Subscription) -> Preview:
    """For a subscription that has been checked, saved or not."""
    reach.set_hidden([subscription])
    found, ends_at = Preview(timezone.now() - PERIOD), time.monotonic() + PATIENCE_SECONDS
    ids = list(_candidates(subscription, found.since).order_by("-pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        detections = load_detections(Detection.objects.filter(pk__in=ids[start : start + BATCH_SIZE]))
        matched: dict[int, Matches] = {}
        for interest in find_interests(detections, [subscription]):
            matched[interest.change_id] = union(matched.get(interest.change_id, set()), interest.matches)
        changes = [each.change for each in reversed(detections) if each.pk in matched]
        found.count += len(changes)
        shown = changes[: MOST_SHOWN - len(found.results)]
        found.results += [_example(change, matched[change.pk], terms_of(subscription)) for change in shown]
        if time.monotonic() > ends_at and start + BATCH_SIZE < len(ids) and detections:
            found.since, found.complete = detections[0].change.detected_at, False
            break
    return found


def _candidates(subscription: Subscription, since: datetime) -> QuerySet[Detection]:
    """A gazette brings thousands of new acts a day, so the index rules out those that lack the words."""
    changes = Change.with_minor.filter(NEWS, baseline=False, detected_at__gte=since)
    if lookup := _lookup(terms_of(subscription)):
        with opened_index() as index:
            worded = index.documents(lookup, since)
        is_in_index = Q(kind=Change.Kind.NEW, status=Change.Status.APPLIED, document__indexed=True)
        may_pass_anyway = (
            Q(document__key__startswith="record:")
            | ~Q(snapshot__unreadable="")
            | Q(pk__in=Amendment.objects.exclude(announced_by=None).values("announced_by"))
        )
        if subscription.query and not subscription.keywords:  # an act's terms may be in different passages
            may_pass_anyway |= Q(
                snapshot__metadata__has_key="pubDate", document__in=_with_any_term(subscription, since)
            )
        changes = changes.filter(~is_in_index | may_pass_anyway | Q(document__in=worded))
    return Detection.objects.filter(change__in=changes)


def _with_any_term(subscription: Subscription, since: datetime) -> Any:
    with opened_index() as index:
        wanted = [term for query in terms_of(subscription).queries for term in query.wanted]
        return index.documents(any_of(filter(None, (term.lookup() for term in wanted))), since)


def _lookup(terms: Terms) -> str:
    if terms.keywords:
        return terms.keywords.lookup()
    if not (query := terms.query) or query.documents or query.addresses:
        return ""
    return any_of([query.literal.lookup(), query.literal.lookup(title_term)])


def _example(change: Change, matches: Matches, terms: Terms) -> Example:
    provisions: list[dict[str, Any]] = change.told_rows.values_list("provisions", flat=True).get()
    if not (matches and provisions):
        return Example(change, "", None)
    provision = provisions[min(matches)]
    texts = [text for text in (provision["new"], provision["old"]) if text]
    excerpts = [snippet(text, query) for text in texts for query in terms.queries]
    marked = next((each for each in excerpts if each.highlights), excerpts[0] if excerpts else None)
    return Example(change, provision["path"], marked)
