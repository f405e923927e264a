"""Recording the changes that someone asked for in particular, which the inbox puts first."""

from collections.abc import Iterable

from monitor.models.alerts import Subscription
from monitor.triage.models import Priority, SubscriptionMatch


def record_matches(matches: Iterable[tuple[Subscription, int]]) -> None:
    """Each is a subscription and the id of a change that interests it."""
    rows = [
        SubscriptionMatch(change_id=change_id, subscription=subscription, priority=priority)
        for subscription, change_id in matches
        if (priority := _priority(subscription))
    ]
    if rows:  # the lock keeps a subscription from being deleted under its rows
        named = Subscription.objects.filter(pk__in={row.subscription_id for row in rows}).order_by("pk")
        kept = set(named.select_for_update(no_key=True).values_list("pk", flat=True))
        rows = [row for row in rows if row.subscription_id in kept]
        SubscriptionMatch.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def _priority(subscription: Subscription) -> Priority | None:
    """Following a whole source or context singles out nothing."""
    if subscription.articles:
        return Priority.PROVISION
    if subscription.keywords or subscription.query:
        return Priority.QUERY
    return Priority.FOLLOWED if subscription.document_id or subscription.norm_id else None
