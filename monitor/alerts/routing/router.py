"""Turning the detections of closed runs into deliveries, exactly once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ingestion.models import Change
from monitor.alerts import waking
from monitor.alerts.incidents import unstable
from monitor.alerts.incidents.batch import incident_batch
from monitor.alerts.norms import awaiting
from monitor.alerts.norms.news import NormNews
from monitor.alerts.norms.reasons import DIRECT, NONE, Reasons
from monitor.alerts.routing import reach
from monitor.alerts.routing.acts import ChangedAct
from monitor.alerts.routing.matching import NEWS, ChangedText, Matches, is_news, union
from monitor.alerts.routing.minor import ChangedAside
from monitor.alerts.routing.reach import Recipient
from monitor.alerts.routing.snapshot_facts import SnapshotFacts
from monitor.alerts.routing.twins import earlier_twins
from monitor.alerts.triage.matches import record_matches
from monitor.models import Detection
from monitor.models.alerts import ClippingEntry, Delivery, DeliveryItem, FeedEntry, Subscription

RUNS_PER_BATCH = 100
DIGEST_HOUR = 8

Entry = TypeVar("Entry", FeedEntry, ClippingEntry)

Told = Mapping[tuple[str, int], Reasons]  # by lane and change


class Interest(NamedTuple):
    subscription: Subscription
    run_id: int
    change_id: int
    matches: Matches
    reasons: Reasons = DIRECT


class Item(NamedTuple):
    """What one reader is told of one change."""

    matches: Matches
    reasons: Reasons

    def joined(self, interest: Interest) -> "Item":
        return Item(union(self.matches, interest.matches), self.reasons.joined(interest.reasons))

    def stored(self) -> dict[str, Any]:
        return {"matches": None if self.matches is None else sorted(self.matches), "reasons": self.reasons.stored()}


NOTHING = Item(set(), NONE)


class MessageKey(NamedTuple):
    """What goes in one message: a sync's changes, or all those before a digest's time."""

    recipient: Recipient
    run_id: int | None
    due_at: datetime | None


def route_closed_runs() -> bool:
    """Route one batch, and say whether there may be more."""
    ready = awaiting.without_awaited(waking.unrouted())
    run_ids = list(ready.order_by("run_id").values_list("run_id", flat=True).distinct()[:RUNS_PER_BATCH])
    if not run_ids:
        return False
    detections = load_detections(waking.unrouted().filter(run__in=run_ids))
    news = [detection for detection in detections if is_news(detection.change)]
    doubted = [detection.pk for detection in detections if not is_news(detection.change)]
    unread = awaiting.unread_among(news)
    # Matching a gazette takes a while, so it is done before the transaction.
    interests = once_for_each_act(find_interests(news))
    with incident_batch() as batch:
        ours = Detection.objects.filter(pk__in=[detection.pk for detection in detections], routed=False)
        if ours.update(routed=True) != len(detections) or Change.objects.filter(NEWS, pk__in=doubted).exists():
            transaction.set_rollback(True)  # another worker, or a curator, got there first
            return True
        awaiting.follow_up(unread)
        flips, overdue = unstable.find_flips(batch, news)
        create_deliveries(_interests_in(overdue) + [each for each in interests if each.change_id not in flips])
    return len(run_ids) == RUNS_PER_BATCH


def route_approved(changes: Sequence[Change], **_: Any) -> None:
    """Route a suspected block page once a curator approves it; it was skipped when it was found."""
    if doubted := [change.pk for change in changes if change.doubt]:
        Detection.objects.filter(pk__in=doubted).update(routed=False)
        waking.call()


def route_settled_pages() -> None:
    """Alert on the current text of each page that has stopped flipping between two texts."""
    if unstable.settled(timezone.now()):
        with incident_batch() as batch:
            create_deliveries(_interests_in(unstable.settle(batch)))


def digest_time(frequency: str, now: datetime) -> datetime:
    """The time of the first digest after `now`."""
    moment = timezone.localtime(now).replace(hour=DIGEST_HOUR, minute=0, second=0, microsecond=0)
    while moment <= now or (frequency == Subscription.Frequency.WEEKLY and moment.weekday() != 0):
        moment += timedelta(days=1)
    return moment


def load_detections(detections: QuerySet[Detection]) -> list[Detection]:
    whole = detections.select_related("run__connection", "change__document")
    return list(whole.defer("change__provisions", "change__links", "run__state").order_by("pk"))


def _interests_in(changes: Sequence[int]) -> list[Interest]:
    return find_interests(load_detections(Detection.objects.filter(pk__in=changes))) if changes else []


def find_interests(detections: Sequence[Detection], among: Sequence[Subscription] = ()) -> list[Interest]:
    """Of the subscriptions given, or else of all the active ones."""
    by_source: defaultdict[int | None, list[Subscription]] = defaultdict(list)
    subscriptions = among or reach.subscriptions()
    if not subscriptions:
        return []
    changes = [detection.change for detection in detections]
    norm_news, facts = NormNews(changes, subscriptions), SnapshotFacts(changes)
    for subscription in subscriptions:
        if subscription.changes or subscription.minor:
            by_source[subscription.connection_id].append(subscription)
    interests = []
    for detection in detections:
        change: Change = detection.change
        source, text, aside = detection.run.connection, ChangedText(change, facts), ChangedAside(change)
        act = ChangedAct(change, text)
        for subscription in by_source[None] + by_source[source.pk]:
            if not (reach.covers(subscription, source) and norm_news.is_of_its_norm(subscription, change)):
                continue
            if not act.passes(subscription):
                continue
            is_its_document = subscription.document_id in (None, change.document_id, change.document.part_of_id)
            follows = subscription.changes and not change.minor and is_its_document
            passes, matches = act.matches(subscription) if follows else (False, None)
            if passes or aside.interests(subscription):
                interests.append(Interest(subscription, detection.run_id, change.pk, matches if passes else None))
        for subscription, reasons in norm_news.followers(change):
            if source.context_id not in subscription.hidden and act.passes(subscription):
                interests.append(Interest(subscription, detection.run_id, change.pk, set(), reasons))
    return interests


def once_for_each_act(interests: list[Interest]) -> list[Interest]:
    """Without those whose subscription gets the same act, for the same reasons, from a source that found it first."""
    twins = earlier_twins({each.change_id for each in interests})
    earlier = _interests_in([twin.pk for found in twins.values() for twin in found])
    told = {(each.subscription.pk, each.change_id): each.reasons for each in earlier}

    def repeats(interest: Interest, twin: Change) -> bool:
        subscription = interest.subscription
        reasons = told.get((subscription.pk, twin.pk))
        return reasons is not None and reasons.includes(interest.reasons) and subscription.created_at < twin.detected_at

    return [each for each in interests if not any(repeats(each, twin) for twin in twins.get(each.change_id, ()))]


def create_deliveries(interests: Sequence[Interest], already_told: Told | None = None) -> None:
    """A lane that has had a change gets it again only for a reason that it was not given."""
    record_matches((each.subscription, each.change_id, each.reasons) for each in interests)
    _gather_for_clippings([each for each in interests if each.subscription.is_clipping], already_told or {})
    messages = _changes_by_message(
        [each for each in interests if not each.subscription.is_clipping], already_told or {}
    )
    in_order = sorted(messages, key=lambda key: key.run_id or 0)
    deliveries = {key: _delivery(key) for key in in_order}
    Delivery.objects.bulk_create([delivery for delivery in deliveries.values() if delivery.pk is None])
    items = [
        DeliveryItem(delivery=deliveries[key], change_id=change_id, **item.stored())
        for key, changes in messages.items()
        for change_id, item in changes.items()
    ]
    DeliveryItem.objects.bulk_create(items, batch_size=2000, ignore_conflicts=True)
    of_feeds = (each for each in interests if each.subscription.feed_key)
    FeedEntry.objects.bulk_create(_entries(FeedEntry, of_feeds), batch_size=2000, ignore_conflicts=True)


def _gather_for_clippings(interests: Iterable[Interest], already_told: Told) -> None:
    untold = [
        each
        for each in interests
        if any(_is_untold(each, recipient, already_told) for recipient in reach.of_subscription(each.subscription))
    ]
    ClippingEntry.objects.bulk_create(_entries(ClippingEntry, untold), batch_size=2000, ignore_conflicts=True)


def _is_untold(interest: Interest, recipient: Recipient, already_told: Told) -> bool:
    told = already_told.get((recipient.lane, interest.change_id))
    return told is None or not told.includes(interest.reasons)


def _entries(model: type[Entry], interests: Iterable[Interest]) -> list[Entry]:
    items: dict[tuple[int, int], Item] = {}
    for interest in interests:
        key = interest.subscription.pk, interest.change_id
        items[key] = items.get(key, NOTHING).joined(interest)
    return [model(subscription_id=pk, change_id=change, **item.stored()) for (pk, change), item in items.items()]


def _changes_by_message(interests: Sequence[Interest], already_told: Told) -> Mapping[MessageKey, Mapping[int, Item]]:
    now = timezone.now()
    times = {
        str(frequency): digest_time(frequency, now)
        for frequency in (Subscription.Frequency.DAILY, Subscription.Frequency.WEEKLY)
    }
    messages: defaultdict[MessageKey, dict[int, Item]] = defaultdict(dict)
    # Personal subscriptions go first: an address gets one message, and theirs must stay out of a channel's log.
    personal_first = sorted(interests, key=lambda interest: interest.subscription.channel_id is not None)
    for interest in personal_first:
        subscription, run_id, change_id = interest[:3]
        due_at = times.get(subscription.frequency)
        for recipient in reach.of_subscription(subscription):
            if _is_untold(interest, recipient, already_told):
                changes = messages[MessageKey(recipient, None if due_at else run_id, due_at)]
                changes[change_id] = changes.get(change_id, NOTHING).joined(interest)
    return messages


def _delivery(key: MessageKey) -> Delivery:
    recipient, _run_id, due_at = key
    if due_at is None:
        return recipient.delivery(Delivery.Kind.CHANGES)
    # Locked, so that nothing joins a digest that has begun to be sent.
    gathering = Delivery.objects.select_for_update().filter(
        lane=recipient.lane, kind=Delivery.Kind.DIGEST, status=Delivery.Status.PENDING, attempts=0
    )
    found = gathering.filter(channel=recipient.channel, user=recipient.user, next_attempt_at=due_at).first()
    return found or recipient.delivery(Delivery.Kind.DIGEST, next_attempt_at=due_at)
