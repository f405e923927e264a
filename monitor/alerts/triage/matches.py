"""Recording the changes that someone asked for in particular, which the inbox puts first."""

from collections.abc import Iterable

from django.db.models import Q

from ingestion.models import Change, Document
from monitor.alerts.norms.reasons import Reasons
from monitor.models.alerts import Subscription
from monitor.triage.models import Priority, SubscriptionMatch


def record_matches(matches: Iterable[tuple[Subscription, int, Reasons]]) -> None:
    """Each is a subscription, the id of a change that interests it, and why."""
    rows = [
        SubscriptionMatch(change_id=change_id, subscription=subscription, priority=priority)
        for subscription, change_id, reasons in matches
        if (priority := _priority(subscription)) and _all_may_know(subscription, change_id, reasons)
    ]
    if rows:  # the lock keeps a subscription from being deleted under its rows
        named = Subscription.objects.filter(pk__in={row.subscription_id for row in rows}).order_by("pk")
        kept = set(named.select_for_update(no_key=True).values_list("pk", flat=True))
        rows = [row for row in rows if row.subscription_id in kept]
        SubscriptionMatch.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def _all_may_know(subscription: Subscription, change_id: int, reasons: Reasons) -> bool:
    """A match is seen with its change and its subscription, so it may not rest on a document that is more hidden."""
    through = reasons.documents | {document for document, _path, _cited in reasons.citing}
    if reasons.is_direct or not through or (subscription.norm_id and reasons.amendments):
        return True
    seen_alike = Q(source__context__restricted=False) | Q(source__context=subscription.named_context_id)
    seen_alike |= Q(source__context__in=Change.objects.filter(pk=change_id).values("document__source__context"))
    return Document.objects.filter(seen_alike, pk__in=through).exists()


def _priority(subscription: Subscription) -> Priority | None:
    """Following a whole source or context singles out nothing."""
    if subscription.articles:
        return Priority.PROVISION
    if subscription.keywords or subscription.query:
        return Priority.QUERY
    return Priority.FOLLOWED if subscription.document_id or subscription.norm_id else None
