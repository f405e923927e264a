"""From deliveries to what a transport needs: where, and what."""

from collections.abc import Sequence

from ingestion.models import Change
from monitor.alerts import letters
from monitor.alerts.api.serializers import IncidentSerializer
from monitor.alerts.models import Channel, Delivery
from monitor.alerts.transports.protocol import Destination, Message
from monitor.api.changes import ChangeRenderer, ChangeSerializer, for_display

WEBHOOK_TYPES = {
    Delivery.Kind.CHANGES: "changes",
    Delivery.Kind.DIGEST: "changes",
    Delivery.Kind.OPENED: "incident.opened",
    Delivery.Kind.REMINDER: "incident.opened",
    Delivery.Kind.RESOLVED: "incident.resolved",
    Delivery.Kind.TEST: "test",
}
# Made once: building a serializer's fields costs more than using them.
_CHANGE, _INCIDENT = ChangeSerializer(), IncidentSerializer()


def destination_of(delivery: Delivery) -> Destination:
    """As it is now, so that a corrected address gets what was waiting. Raises WrongSecretError."""
    if channel := delivery.channel:
        return Destination(channel.kind, channel.url, channel.secret, delivery.address)
    return Destination(Channel.Kind.EMAIL, address=(delivery.user and delivery.user.email) or delivery.address)


def message_of(deliveries: Sequence[Delivery], kind: str) -> Message:
    """For a channel of that `kind`. Only incident notices, and never to a webhook, come several at a time."""
    first = deliveries[0]
    if kind == Channel.Kind.WEBHOOK:
        return Message(str(first.message_id), body=_body(first))
    if first.incident:
        letter = letters.of_incidents([(each.incident, each.kind) for each in deliveries if each.incident])
    else:
        letter = letters.of_test(first.recipient) if first.kind == Delivery.Kind.TEST else letters.of_changes(first)
    return Message(str(first.message_id), letter)


def _body(delivery: Delivery) -> bytes:
    body = {
        "id": str(delivery.message_id),
        "type": WEBHOOK_TYPES[Delivery.Kind(delivery.kind)],
        "timestamp": delivery.created_at,
        "changes": _changes(delivery) if delivery.kind in (Delivery.Kind.CHANGES, Delivery.Kind.DIGEST) else [],
        "incident": _INCIDENT.to_representation(delivery.incident) if delivery.incident else None,
    }
    return ChangeRenderer().render(body)


def _changes(delivery: Delivery) -> list[object]:
    changes = for_display(Change.objects.filter(deliveries=delivery.pk).order_by("pk"), as_told=True)
    return [_CHANGE.to_representation(change) for change in changes]
