"""A webhook's JSON, within a size that its receiver takes."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db import transaction

from ingestion.models import Change
from monitor.alerts.api.serializers import IncidentSerializer
from monitor.alerts.clipping.contents import Clipping
from monitor.alerts.norms.reasons import Reasons
from monitor.alerts.transports.protocol import Message
from monitor.documents.api.abridging import abridge, size_of
from monitor.documents.api.changes import ChangeRenderer, ChangeSerializer, for_display
from monitor.models.alerts import Delivery
from monitor.models.alerts.channels import DEFAULT_BODY_KB

TYPES = {
    Delivery.Kind.CHANGES: "changes",
    Delivery.Kind.DIGEST: "changes",
    Delivery.Kind.OPENED: "incident.opened",
    Delivery.Kind.REMINDER: "incident.opened",
    Delivery.Kind.RESOLVED: "incident.resolved",
    Delivery.Kind.EFFECT: "calendar",
    Delivery.Kind.TEST: "test",
}
SMALLEST_PROVISION = 60  # bytes: the names of its fields
CHANGES_PER_QUERY = 50
SMALL_BODY = 2000  # bytes: no receiver's limit is lower, so a smaller body would not help
# Made once: building a serializer's fields costs more than using them.
_CHANGE, _INCIDENT = ChangeSerializer(), IncidentSerializer()
_render = ChangeRenderer().render


def webhook_message(delivery: Delivery) -> Message:
    """The message with as many changes as fit. The others move to a delivery of their own."""
    body = {
        "id": str(delivery.message_id),
        "type": TYPES[Delivery.Kind(delivery.kind)],
        "timestamp": delivery.created_at,
        "changes": [],
        "incident": _INCIDENT.to_representation(delivery.incident) if delivery.incident else None,
    }
    if delivery.calendar:
        body["calendar"] = [{name: each[name] for name in each if name != "sources"} for each in delivery.calendar]
    if delivery.clipping:
        body["clipping"] = Clipping(delivery).as_json()
    if body["type"] == "changes":
        body["changes"] = _changes_that_fit(delivery, _limit(delivery) - len(_render(body)))
    return Message(str(delivery.message_id), body=_render(body))


def smaller_limit(delivery: Delivery, message: Message) -> int | None:
    """The size to try after the receiver found a body too large, or None if it cannot be made smaller."""
    can_shrink = TYPES.get(Delivery.Kind(delivery.kind)) == "changes" and SMALL_BODY < len(message.body) <= _limit(
        delivery
    )
    return len(message.body) // 2 if can_shrink else None


def _limit(delivery: Delivery) -> int:
    return delivery.max_bytes or 1000 * (delivery.channel.max_body_kb if delivery.channel else DEFAULT_BODY_KB)


def _changes_that_fit(delivery: Delivery, room: int) -> list[orjson.Fragment]:
    """A change is abridged only when it is too large for a message of its own."""
    shown: list[orjson.Fragment] = []
    for change in _changes(delivery, max(room // SMALLEST_PROVISION, 1)):
        text = _json(change)
        if change.is_abridged or len(text) > room:
            if shown:
                _split(delivery, change.pk)
                break
            text = _abridged(change, delivery, room)
        shown.append(orjson.Fragment(text))
        room -= len(text) + len(",")
    return shown


def _changes(delivery: Delivery, most_provisions: int) -> Iterator[Any]:
    stored_reasons = dict(delivery.items.values_list("change_id", "reasons"))
    ids = sorted(stored_reasons)
    for start in range(0, len(ids), CHANGES_PER_QUERY):
        some = Change.with_minor.filter(pk__in=ids[start : start + CHANGES_PER_QUERY]).order_by("pk")
        shown: Any = for_display(some, most_provisions, as_told=True)
        for change in shown.iterator(chunk_size=5):
            reasons = Reasons.read(stored_reasons[change.pk])
            change.amends = [each for each in change.amends if reasons.is_direct or each["id"] in reasons.amendments]
            yield change


def _abridged(change: Any, delivery: Delivery, room: int) -> bytes:
    """Shorten a change to `room` bytes, keeping first the provisions that passed the subscription's filters."""
    change.is_abridged = True
    if matches := delivery.items.get(change=change).matches:
        provisions = change.told_rows.values_list("provisions", flat=True).get()
        change.provisions_json = orjson.dumps([provisions[at] for at in matches if at < len(provisions)]).decode()
    abridge(change, room - (len(_json(change)) - size_of(change)))
    return _json(change)


def _json(change: Change) -> bytes:
    return _render(_CHANGE.to_representation(change))


@transaction.atomic
def _split(delivery: Delivery, first_left_out: int) -> None:
    """The rest gets an id of its own, which then stays the same on every retry."""
    current = Delivery.objects.select_for_update().get(pk=delivery.pk)
    left_out = delivery.items.filter(change_id__gte=first_left_out)
    if current.status == Delivery.Status.PENDING and left_out.exists():
        kept = ("kind", "recipient", "channel_id", "lane", "created_at", "max_bytes")
        left_out.update(delivery=Delivery.objects.create(**{name: getattr(current, name) for name in kept}))
