from typing import Any

from django.db import migrations
from django.db.models import F, Q


def keep_back_offs(apps: Any, schema_editor: Any) -> None:
    """A message that was failing keeps its wait, and its incident stays open until it is delivered."""
    deliveries = apps.get_model("alerts", "Delivery").objects
    failing = deliveries.filter(status="PENDING").exclude(error="")
    failing.update(failures=F("attempts"), failure="UNAVAILABLE", attempted_at=F("created_at"))
    for incident in apps.get_model("alerts", "Incident").objects.filter(kind="CHANNEL_FAILING", resolved_at=None):
        stuck = failing.filter(lane__in=incident.state.get("lanes", ())).order_by("lane", "pk").distinct("lane")
        incident.state |= {"deliveries": [delivery.pk for delivery in stuck], "dropped": False}
        incident.save(update_fields=["state"])


def name_feed_issuers(apps: Any, schema_editor: Any) -> None:
    """The audit log says who last asked for each address."""
    subscriptions = apps.get_model("alerts", "Subscription").objects.exclude(feed_key="")
    users, events = apps.get_model("auth", "User").objects, apps.get_model("audit", "AuditEvent").objects
    issued = events.filter(action="SUBSCRIPTION.FEED_ISSUED").order_by("pk")
    issuers = {details.get("subscription"): actor for details, actor in issued.values_list("details", "actor")}
    for subscription in subscriptions:
        issuer = users.filter(username=issuers.get(subscription.pk, "")).first()
        subscriptions.filter(pk=subscription.pk).update(feed_issued_by=issuer or subscription.owner_id)
    subscriptions.filter(Q(feed_issued_by__is_active=False) | Q(channel=None, owner__is_active=False)).update(
        feed_revoked=True
    )


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0003_retries_and_feed_issuers"),
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(keep_back_offs, migrations.RunPython.noop),
        migrations.RunPython(name_feed_issuers, migrations.RunPython.noop),
    ]
