"""Telling the followers of norms what the pass found after a change was routed."""

from collections.abc import Collection, Sequence

from django.db import transaction

from monitor.alerts.incidents.batch import incident_batch
from monitor.alerts.norms.incidents import report_divergences
from monitor.alerts.norms.reasons import NONE, Reasons
from monitor.alerts.routing import reach, router
from monitor.alerts.routing.matching import is_news
from monitor.models import Detection
from monitor.models.alerts import ClippingEntry, Delivery, DeliveryItem, FeedEntry, Incident, NormFollowUp
from monitor.triage.models import AssigneeNotice

FOLLOW_UPS_PER_BATCH = 500


def route_follow_ups() -> bool:
    """Route one batch, and say whether there may be more."""
    due = dict(NormFollowUp.objects.due().order_by("pk").values_list("pk", "change")[:FOLLOW_UPS_PER_BATCH])
    if not due:
        return False
    # A doubted change is routed afresh if it is approved.
    found = router.load_detections(Detection.objects.filter(pk__in=due.values(), change__baseline=False))
    news = [detection for detection in found if is_news(detection.change)]
    unstable = Incident.objects.filter(kind=Incident.Kind.UNSTABLE, resolved_at=None)
    flipping = set(unstable.values_list("change__document", flat=True))
    flips = {detection.pk for detection in news if detection.change.document_id in flipping}
    owed = [
        interest
        for interest in router.once_for_each_act(router.find_interests(news))
        if (interest.reasons.is_about_norms or interest.subscription.norm_id)
        and (interest.reasons.amendments or interest.change_id not in flips)
    ]
    with incident_batch() as batch:
        if NormFollowUp.objects.filter(pk__in=due).delete()[0] != len(due):
            transaction.set_rollback(True)  # another worker got there first
            return True
        router.create_deliveries(owed, already_told=_told(due.values()))
        _complete_digests_and_feeds([interest for interest in owed if interest.reasons.is_about_norms])
        report_divergences(batch, [detection.pk for detection in news])
    return len(due) == FOLLOW_UPS_PER_BATCH


def _told(change_ids: Collection[int]) -> router.Told:
    told: dict[tuple[str, int], Reasons] = {}
    items = DeliveryItem.objects.filter(change__in=change_ids).exclude(delivery__kind__in=AssigneeNotice.KINDS)
    for lane, change_id, stored in items.values_list("delivery__lane", "change", "reasons"):
        told[lane, change_id] = told.get((lane, change_id), NONE).joined(Reasons.read(stored))
    return told


def _complete_digests_and_feeds(owed: Sequence[router.Interest]) -> None:
    """Each lists a change once, so the entry that it already has takes the new reasons."""
    by_reader: dict[tuple[str | int, int], Reasons] = {}  # by lane or subscription, and change
    for interest in owed:
        lanes = [recipient.lane for recipient in reach.of_subscription(interest.subscription)]
        readers: list[str | int] = [interest.subscription.pk, *lanes]
        for reader in readers:
            key = reader, interest.change_id
            by_reader[key] = by_reader.get(key, NONE).joined(interest.reasons)
    change_ids = {interest.change_id for interest in owed}
    gathering = Delivery.objects.filter(kind=Delivery.Kind.DIGEST, status=Delivery.Status.PENDING, attempts=0)
    for item in DeliveryItem.objects.filter(change__in=change_ids, delivery__in=gathering).select_related("delivery"):
        _add_reasons(item, by_reader.get((item.delivery.lane, item.change_id), NONE))
    for model in (FeedEntry, ClippingEntry):
        for entry in model.objects.filter(change__in=change_ids):
            _add_reasons(entry, by_reader.get((entry.subscription_id, entry.change_id), NONE))


def _add_reasons(row: DeliveryItem | FeedEntry | ClippingEntry, reasons: Reasons) -> None:
    if not (known := Reasons.read(row.reasons)).includes(reasons):
        row.reasons = known.joined(reasons).stored()
        row.save(update_fields=["reasons"])
