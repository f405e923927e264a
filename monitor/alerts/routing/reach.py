"""The recipients of each channel and subscription, which incidents concern them, and whether they can be reached."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from monitor.accounts.roles import MANAGE
from monitor.accounts.visibility import Hidden, hidden_from, hidden_from_each
from monitor.alerts.routing.matching import ChangedText
from monitor.models import Connection
from monitor.models.alerts import Channel, Delivery, Incident, Subscription
from monitor.models.norms import DocumentNorm


@dataclass(frozen=True)
class Recipient:
    """Recipients are equal when they have the same `lane`, the key of the queue for one mailbox or channel."""

    lane: str
    channel: Channel | None = field(default=None, compare=False)
    user: User | None = field(default=None, compare=False)
    address: str = field(default="", compare=False)

    def delivery(self, kind: Delivery.Kind, **values: Any) -> Delivery:
        return Delivery(
            kind=kind,
            lane=self.lane,
            recipient=str(self.channel or self.user),
            channel=self.channel,
            user=self.user,
            address=self.address,
            **values,
        )


def of_channel(channel: Channel) -> list[Recipient]:
    if channel.kind == Channel.Kind.EMAIL:
        server = f"channel:{channel.pk}:" if channel.has_own_server else ""
        return [Recipient(server + address.lower(), channel, address=address) for address in channel.addresses]
    return [Recipient(f"channel:{channel.pk}", channel)]


def of_user(user: User) -> list[Recipient]:
    return [Recipient(user.email.lower(), user=user, address=user.email)] if user.email and user.is_active else []


def of_subscription(subscription: Subscription) -> list[Recipient]:
    if subscription.channel:
        return of_channel(subscription.channel)
    return of_user(subscription.owner) if subscription.via == Subscription.Via.EMAIL else []


def still_receives(delivery: Delivery) -> bool:
    """Whether its recipient is still an active account with an address, or still in its channel."""
    if delivery.channel:
        return Recipient(delivery.lane) in of_channel(delivery.channel)
    return bool(delivery.user and of_user(delivery.user))


def subscriptions() -> list[Subscription]:
    return [each for each in with_hidden(Subscription.objects.active()) if each.named_context_id not in each.hidden]


def with_hidden(chosen: QuerySet[Subscription]) -> list[Subscription]:
    return set_hidden(list(chosen.select_related("channel", "owner", "connection", "document__source").order_by("pk")))


def set_hidden(found: list[Subscription]) -> list[Subscription]:
    """A subscription tells at most what its owner sees.

    Anyone may be in a chat or a mailing list, so those hear of a restricted context only if it is named there.
    """
    hidden = hidden_from_each({None, *(each.owner for each in found)}) if found else {}
    for each in found:
        each.hidden = hidden[each.owner]
        if each.channel and each.channel.kind != Channel.Kind.WEBHOOK:
            each.hidden |= hidden[None] - {each.named_context_id}
    return found


def hidden_from_recipient(delivery: Delivery) -> Hidden:
    """A mailbox gets one message for all the accounts and channels that it is in, with what any of them may see."""
    if not (restricted := hidden_from(None)):
        return restricted
    users = User.objects.filter(email__iexact=delivery.lane) if delivery.address else ()
    its_channels = Q(channel__kind=Channel.Kind.EMAIL) if delivery.address else Q(channel=delivery.channel)
    shared = Subscription.objects.active().exclude(channel=None).filter(its_channels)
    of_channels = [each.hidden for each in with_hidden(shared) if Recipient(delivery.lane) in of_subscription(each)]
    return restricted.intersection(*hidden_from_each(list(users)).values(), *of_channels)


def covers(subscription: Subscription, source: Connection) -> bool:
    return (
        source.context_id not in subscription.hidden
        and subscription.connection_id in (None, source.pk)
        and subscription.context_id in (None, source.context_id)
        and (subscription.document is None or subscription.document.source_id == source.pk)
    )


def concerns(subscription: Subscription, incident: Incident) -> bool:
    if incident.connection and not covers(subscription, incident.connection):
        return False
    if incident.kind == Incident.Kind.UNSTABLE:  # this incident is sent instead of the page's change alerts
        follows = subscription.changes and subscription.document_id in (None, incident.state["document"])
        if follows and subscription.norm_id:
            follows = DocumentNorm.objects.filter(pk=incident.state["document"], norm=subscription.norm_id).exists()
        return follows and (not incident.change or ChangedText(incident.change).matches(subscription)[0])
    if incident.kind == Incident.Kind.FEED_REVOKED and incident.state["subscription"] == subscription.pk:
        return True
    if incident.kind in (Incident.Kind.CHANNEL_FAILING, Incident.Kind.FEED_REVOKED):
        return subscription.incidents and subscription.channel_id is not None and not subscription.is_narrowed
    if incident.kind == Incident.Kind.DIVERGENT:  # it is for curators, who set up the shared channels
        is_in_scope = not subscription.is_narrowed or subscription.connection_id in incident.state["sources"]
        return subscription.incidents and subscription.channel_id is not None and is_in_scope
    return subscription.incidents


class Audience:
    """Everyone who may be told of incidents, read once for a batch of them."""

    def __init__(self) -> None:
        self.subscriptions = subscriptions()
        admins = User.objects.filter(is_superuser=True, is_active=True) if settings.DATTA_EMAIL_URL else ()
        self.admins = [recipient for admin in admins for recipient in of_user(admin)]

    def of(self, incident: Incident) -> list[Recipient]:
        everyone = _recipients(each for each in self.subscriptions if concerns(each, incident))
        if incident.kind != Incident.Kind.UNSTABLE:
            everyone += self.admins
        if incident.kind == Incident.Kind.DIVERGENT:
            everyone += self._curators
        failing = incident.state.get("lanes", ())  # a failing channel is not sent its own incident
        return [recipient for recipient in dict.fromkeys(everyone) if recipient.lane not in failing]

    @cached_property
    def _curators(self) -> list[Recipient]:
        curators = ModelBackend().with_perm(MANAGE) if settings.DATTA_EMAIL_URL else ()
        return [recipient for curator in curators for recipient in of_user(curator)]


def nobody_is_told() -> str:
    """Why an incident would reach no one, or "" if it would reach someone."""
    recipients = Audience().of(Incident(kind=Incident.Kind.MONITOR_DOWN))
    if recipients and all(map(lacks_mail_server, recipients)):
        return _("Os incidentes só iriam por e-mail, mas o envio (DATTA_EMAIL_URL) não está configurado.")
    if not recipients:
        if settings.DATTA_EMAIL_URL:
            return _("Nenhum administrador tem e-mail cadastrado e nenhum canal assina os incidentes.")
        return _("Nenhum canal assina os incidentes e o envio de e-mail (DATTA_EMAIL_URL) não está configurado.")
    if _are_all_failing(recipients):
        return _("Todos os canais que recebem incidentes estão falhando. Veja o registro de entregas.")
    return ""


def is_cut_off() -> bool:
    """Whether people expect to hear of incidents, and none of them can be reached now."""
    recipients = Audience().of(Incident(kind=Incident.Kind.MONITOR_DOWN))
    return bool(recipients) and _are_all_failing(recipients)


def lacks_mail_server(recipient: Recipient) -> bool:
    has_own_server = recipient.channel and recipient.channel.has_own_server
    return bool(recipient.address) and not (has_own_server or settings.DATTA_EMAIL_URL)


def unreadable_channels() -> list[Channel]:
    return [channel for channel in Channel.objects.order_by("pk") if channel.unreadable_secrets()]


def failing_lanes() -> set[str]:
    failing = Incident.objects.filter(kind=Incident.Kind.CHANNEL_FAILING, resolved_at=None).values_list("state")
    return {lane for (state,) in failing for lane in state["lanes"]}


def _are_all_failing(recipients: Iterable[Recipient]) -> bool:
    failing = failing_lanes()
    return all(
        each.lane in failing or lacks_mail_server(each) or (each.channel and each.channel.unreadable_secrets())
        for each in recipients
    )


def _recipients(chosen: Iterable[Subscription]) -> list[Recipient]:
    return [recipient for each in chosen for recipient in of_subscription(each)]
