"""From deliveries to what a transport needs: where, and what."""

from collections.abc import Sequence

from monitor.alerts.sending.webhook_bodies import webhook_message
from monitor.alerts.transports.protocol import Destination, Message
from monitor.alerts.wording import notices
from monitor.models.alerts import Channel, Delivery


def destination_of(delivery: Delivery) -> Destination:
    """As it is now, so that a corrected address gets what was waiting. Raises WrongSecretError."""
    if channel := delivery.channel:
        return Destination(channel.kind, channel.url, channel.secret, delivery.address)
    return Destination(Channel.Kind.EMAIL, address=delivery.current_address)


def message_of(deliveries: Sequence[Delivery], kind: str) -> Message:
    """For a channel of that `kind`. Only incident notices, and never to a webhook, come several at a time."""
    first = deliveries[0]
    if kind == Channel.Kind.WEBHOOK:
        return webhook_message(first)
    if first.incident:
        letter = notices.of_incidents([(each.incident, each.kind) for each in deliveries if each.incident])
    else:
        letter = notices.of_test(first.recipient) if first.kind == Delivery.Kind.TEST else notices.of_changes(first)
    return Message(str(first.message_id), letter)
