"""Building the destination and the message that a transport needs from a delivery."""

from collections.abc import Sequence

from django.utils.module_loading import import_string

from monitor.alerts.norms import reminders
from monitor.alerts.sending.composers import COMPOSERS
from monitor.alerts.sending.webhook_bodies import webhook_message
from monitor.alerts.transports.protocol import Destination, Message
from monitor.alerts.triage import assignments
from monitor.alerts.wording import clippings, notices
from monitor.models.alerts import Channel, Delivery
from monitor.triage.models import AssigneeNotice


def destination_of(delivery: Delivery) -> Destination:
    """Read at each attempt, so that waiting messages go to a corrected address. Raises WrongSecretError."""
    if channel := delivery.channel:
        return Destination(channel.kind, channel.url, channel.secret, delivery.address)
    return Destination(Channel.Kind.EMAIL, address=delivery.current_address)


def message_of(deliveries: Sequence[Delivery], kind: str) -> Message:
    """For a channel of that `kind`. Several deliveries are given only to group incident notices for people."""
    first = deliveries[0]
    if kind == Channel.Kind.WEBHOOK:
        return webhook_message(first)
    if first.incident:
        notice = notices.of_incidents([(each.incident, each.kind) for each in deliveries if each.incident])
    elif composer := COMPOSERS.get(first.kind):
        notice = import_string(composer)(first)
    elif first.kind in AssigneeNotice.KINDS:
        notice = assignments.notice_of(first)
    elif first.clipping:
        notice = clippings.message_of(first, with_csv=kind == Channel.Kind.EMAIL)
    elif first.calendar:
        notice = reminders.notice_of(first.calendar)
    else:
        notice = notices.of_test(first.recipient) if first.kind == Delivery.Kind.TEST else notices.of_changes(first)
    return Message(str(first.message_id), notice)
