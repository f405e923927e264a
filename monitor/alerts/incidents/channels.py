"""Incidents of recipients that get no messages. One is called resolved only after something was delivered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from django.db.models import Q
from django.utils.translation import gettext as _

from monitor.alerts.incidents.batch import IncidentBatch, incident_batch
from monitor.alerts.routing import reach
from monitor.alerts.sending.retries import pending
from monitor.alerts.wording import advice
from monitor.models.alerts import Channel, Delivery, Incident

FAILURES_TO_REPORT = 5
ERRORS_SHOWN = 5
_KIND = Incident.Kind.CHANNEL_FAILING


def review_channels() -> None:
    with incident_batch() as batch:
        troubles = {trouble.topic: trouble for trouble in (*_failing(), *_disabled())}
        for incident in batch.load(kind=_KIND):
            if incident.topic not in troubles:
                _settle(batch, incident)
        for trouble in troubles.values():
            batch.report(trouble)


def _failing() -> Iterator[Incident]:
    stuck = pending().filter(failures__gte=FAILURES_TO_REPORT)
    by_channel: defaultdict[Channel | None, list[Delivery]] = defaultdict(list)
    for delivery in stuck.order_by("lane", "pk").distinct("lane").select_related("channel"):
        by_channel[delivery.channel].append(delivery)
    for channel, deliveries in by_channel.items():
        # Everyone reads incidents, so the recipients are named only in the log.
        errors = list(dict.fromkeys(delivery.error for delivery in deliveries))
        yield _incident(channel, deliveries, "\n".join(errors[:ERRORS_SHOWN]), str(advice.BY_KIND[_KIND]))


def _disabled() -> Iterator[Incident]:
    for channel in Channel.objects.exclude(disabled_at=None):
        yield _incident(
            channel,
            list(channel.deliveries.exclude(status=Delivery.Status.SENT).order_by("-pk")[:1]),
            _("O destino respondeu HTTP 410 (não existe mais), e o canal foi desativado."),
            _("Cadastre um endereço novo, ou envie um teste se o destino voltou. As mensagens guardadas seguem então."),
        )


def _incident(channel: Channel | None, stuck: Sequence[Delivery], detail: str, remedy: str) -> Incident:
    return Incident(
        topic=f"channel:{channel.pk if channel else 'users'}",
        kind=_KIND,
        title=f"{_KIND.label}: {channel or _('e-mail dos usuários')}",
        detail=detail,
        advice=remedy,
        state={"lanes": [each.lane for each in stuck], "deliveries": [each.pk for each in stuck], "dropped": False},
    )


def _settle(batch: IncidentBatch, incident: Incident) -> None:
    """Resolve it once its recipients work again. Cancelling the stuck messages is never announced as a recovery."""
    stuck = Delivery.objects.filter(pk__in=incident.state.get("deliveries", ())).select_related("channel", "user")
    unsent = [delivery for delivery in stuck if delivery.status != Delivery.Status.SENT]
    if any(delivery.status == Delivery.Status.PENDING for delivery in unsent):
        return
    still_wanted = [delivery for delivery in unsent if reach.still_receives(delivery)]
    if all(map(_works_again, still_wanted)):
        has_recovered = len(unsent) < len(stuck) or bool(still_wanted and incident.state["dropped"])
        batch.resolve(incident.topic, tell=has_recovered)
    else:
        batch.keep(incident).state["dropped"] = True


def _works_again(dropped: Delivery) -> bool:
    same_recipient = Q(lane=dropped.lane, pk__gt=dropped.pk)
    return Delivery.objects.filter(same_recipient, status=Delivery.Status.SENT).exists()
