"""Turning what clippings have gathered into deliveries, exactly once, when their time comes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from ingestion.models import Change
from monitor.alerts.clipping.coverage import Coverage, coverage_of
from monitor.alerts.clipping.excerpts import NO_TERM, excerpts_of
from monitor.alerts.clipping.options import next_clipping
from monitor.alerts.error_isolation import contained
from monitor.alerts.norms.reasons import Reasons
from monitor.alerts.routing import reach
from monitor.alerts.routing.matching import union
from monitor.alerts.routing.router import NOTHING, Item
from monitor.alerts.routing.twins import earlier_twins
from monitor.models.alerts import ClippingEntry, Delivery, DeliveryItem, Subscription

LONGEST_WAIT = timedelta(minutes=30)  # for a sync that is due or under way


def close_due_clippings() -> None:
    """Subscriptions with one destination, schedule and title make one message."""
    now = timezone.now()
    messages = defaultdict(list)
    for each in reach.subscriptions():
        if each.digest_due_at and each.digest_due_at <= now:
            destination = (each.channel_id, None) if each.channel_id else (each.via, each.owner_id)
            messages[destination, each.digest_cron, each.digest_title].append(each)
        elif each.digest_due_at:
            _bring_forward(each, now)
    for subscriptions in messages.values():
        with contained(f"Closing the clipping of subscription {subscriptions[0].pk}"):
            _close(subscriptions, now)


def _bring_forward(subscription: Subscription, now: datetime) -> None:
    """A clock that ran ahead, and was set back, has left its times in the future."""
    if subscription.digest_since and subscription.digest_since > now:
        row = Subscription.objects.filter(pk=subscription.pk, digest_due_at=subscription.digest_due_at)
        row.update(digest_since=now, digest_due_at=next_clipping(subscription, now))


def _close(subscriptions: Sequence[Subscription], now: datetime) -> None:
    since = min(each.digest_since or now for each in subscriptions)
    due_at = min(each.digest_due_at or now for each in subscriptions)
    coverage = coverage_of(subscriptions, since, due_at)
    if coverage.is_unfinished and now < due_at + LONGEST_WAIT:
        return
    # Read after the coverage, so that they include what every sync that it counts has found.
    entries = list(ClippingEntry.objects.filter(subscription__in=subscriptions).order_by("pk"))
    items = _items(entries, {each.pk: each for each in subscriptions})
    with transaction.atomic():
        if not all(_advance(each, timezone.now()) for each in subscriptions):
            transaction.set_rollback(True)  # another worker, or an edit, got there first
            return
        ClippingEntry.objects.filter(pk__in=[entry.pk for entry in entries]).delete()
        if items or any(each.digest_when_empty for each in subscriptions):
            described = _described(subscriptions, coverage, since, now)
            for recipient in reach.of_subscription(subscriptions[0]):
                delivery = recipient.delivery(Delivery.Kind.DIGEST, clipping=described)
                delivery.save()
                rows = (DeliveryItem(delivery=delivery, change_id=pk, **item) for pk, item in items.items())
                DeliveryItem.objects.bulk_create(rows, batch_size=1000)


def _advance(subscription: Subscription, now: datetime) -> bool:
    row = Subscription.objects.filter(pk=subscription.pk, digest_due_at=subscription.digest_due_at)
    due_at = next_clipping(subscription, now) if subscription.is_clipping else None
    return bool(row.update(digest_since=now, digest_due_at=due_at))


def _items(entries: Iterable[ClippingEntry], subscriptions: Mapping[int, Subscription]) -> dict[int, dict[str, Any]]:
    by_change = defaultdict(list)
    for entry in entries:
        by_change[entry.change_id].append(entry)
    changes = Change.with_minor.filter(pk__in=by_change).select_related("document__source", "snapshot").order_by("pk")
    items: dict[int, dict[str, Any]] = {}
    twins = earlier_twins(by_change.keys())
    for change in changes.defer("provisions", "links", "snapshot__packed_reading").iterator(chunk_size=200):
        found = [each for each in by_change[change.pk] if _may_tell(subscriptions[each.subscription_id], change)]
        if not found:
            continue
        excerpts: Mapping[str, Any] = {NO_TERM: ("", [])}
        with contained(f"Quoting change {change.pk}"):
            excerpts = excerpts_of(change, [(subscriptions[each.subscription_id], each.matches) for each in found])
        twin = next((each for each in twins.get(change.pk, ()) if each.pk in items), None)
        if twin is None:
            items[change.pk] = _joined(found).stored() | {"excerpts": dict(excerpts)}
        else:
            items[twin.pk]["excerpts"] = dict(excerpts) | items[twin.pk]["excerpts"]
    return items


def _may_tell(subscription: Subscription, change: Change) -> bool:
    return change.document.source.context_id not in subscription.hidden


def _joined(entries: Iterable[ClippingEntry]) -> Item:
    item = NOTHING
    for entry in entries:
        matches = None if entry.matches is None else set(entry.matches)
        item = Item(union(item.matches, matches), item.reasons.joined(Reasons.read(entry.reasons)))
    return item


def _described(
    subscriptions: Sequence[Subscription], coverage: Coverage, since: datetime, now: datetime
) -> dict[str, Any]:
    """Sources are kept by id, so that each reader is told the names of only those that they may see."""
    return {
        "title": subscriptions[0].digest_title,
        "csv": any(each.digest_csv for each in subscriptions),
        "since": since.isoformat(),
        "until": now.isoformat(),
        "sources": [[pk, standing, at and at.isoformat()] for pk, (standing, at) in coverage.sources.items()],
        "lacking": coverage.lacking,
        "has_no_source": coverage.has_no_source,
    }
