"""Telling the followers of norms what the pass found after a change was routed. No one gets the change twice."""

from django.db import transaction

from monitor.alerts.incidents.batch import incident_batch
from monitor.alerts.norms.incidents import report_divergences
from monitor.alerts.routing import router
from monitor.alerts.routing.matching import is_news
from monitor.models import Detection
from monitor.models.alerts import DeliveryItem, Incident, NormFollowUp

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
        for interest in router.find_interests(news)
        if (interest.reasons.is_about_norms or interest.subscription.norm_id)
        and (interest.reasons.amendments or interest.change_id not in flips)
    ]
    with incident_batch() as batch:
        if NormFollowUp.objects.filter(pk__in=due).delete()[0] != len(due):
            transaction.set_rollback(True)  # another worker got there first
            return True
        told = DeliveryItem.objects.filter(change__in=due.values()).values_list("delivery__lane", "change")
        router.create_deliveries(owed, already_told=set(told))
        report_divergences(batch, [detection.pk for detection in news])
    return len(due) == FOLLOW_UPS_PER_BATCH
