"""What an admin does with a channel."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from monitor.alerts import waking
from monitor.alerts.incidents.channels import review_channels
from monitor.alerts.routing import reach
from monitor.alerts.sending import disabling
from monitor.alerts.sending.composing import destination_of, message_of
from monitor.alerts.sending.retries import hurry, pending, start_over
from monitor.alerts.sending.sender import SENDS_PER_CHANNEL
from monitor.alerts.transports import TRANSPORTS, attempt, mail, webhook
from monitor.alerts.transports.protocol import Cause, SendError
from monitor.common.secrets import WrongSecretError
from monitor.models.alerts import Channel, Delivery
from monitor.net.errors import FetchError

LONGEST_URL = 4000


def prepare_channel(channel: Channel, url: str = "", secret: str = "") -> str:
    """Check the secrets and put them on the channel; a blank one stays as it is. Raises ValidationError.

    Returns the signing secret if it had to be generated: this is the only time that it is shown.
    """
    channel.clean_fields()
    if url := url.strip():
        _set_url(channel, url)
    elif not channel.encrypted_url:
        raise ValidationError({"url": _("Informe o endereço do canal.")})
    if secret := secret.strip():
        _set_secret(channel, secret)
    elif url and channel.kind == Channel.Kind.WEBHOOK and _lacks_secret(channel):
        channel.secret = generated = webhook.new_secret()
        return generated
    return ""


@transaction.atomic
def save_channel(channel: Channel, actor: User | None) -> None:
    """Save a prepared channel. What was waiting for it is tried at once."""
    before = Channel.objects.filter(pk=channel.pk).first()
    channel.save()
    replaced = [
        name
        for name in ("url", "secret")
        if before and getattr(before, f"encrypted_{name}") != getattr(channel, f"encrypted_{name}")
    ]
    if before and channel.kind == Channel.Kind.EMAIL:
        _readdress(channel, before)
    if "url" in replaced:
        disabling.enable(channel)
    if replaced or (before and before.max_body_kb != channel.max_body_kb):
        start_over(channel.deliveries.all())
    else:
        hurry(channel.deliveries.all())
    action = "CHANNEL.UPDATED" if before else "CHANNEL.CREATED"
    log.record(action, actor, channel=channel.pk, name=channel.name, kind=channel.kind, replaced=replaced)


@transaction.atomic
def delete_channel(channel: Channel, actor: User | None) -> None:
    """Its subscriptions go with it; its deliveries stay in the log."""
    channel.deliveries.undelivered().update(status=Delivery.Status.CANCELLED, holder=None)
    Channel.objects.filter(pk=channel.pk).delete()
    log.record("CHANNEL.DELETED", actor, channel=channel.pk, name=channel.name, kind=channel.kind)


def send_test(channel: Channel, actor: User | None) -> list[Delivery]:
    """Send now, with no worker and no retry, and log how each recipient fared."""
    deliveries = [recipient.delivery(Delivery.Kind.TEST, attempts=1) for recipient in reach.of_channel(channel)]
    errors = _try(channel, deliveries)
    for delivery, error in zip(deliveries, errors, strict=True):
        if error:
            delivery.status, delivery.error = Delivery.Status.FAILED, str(error)
        else:
            delivery.status, delivery.sent_at = Delivery.Status.SENT, timezone.now()
            hurry(Delivery.objects.filter(lane=delivery.lane))
    Delivery.objects.bulk_create(deliveries)
    if not any(errors):
        disabling.enable(channel)
    elif any(error and error.cause is Cause.GONE for error in errors):
        disabling.disable(channel)
    review_channels()
    waking.call()
    log.record("CHANNEL.TESTED", actor, channel=channel.pk, delivered=not any(each.error for each in deliveries))
    return deliveries


def _try(channel: Channel, deliveries: Sequence[Delivery]) -> Sequence[SendError | None]:
    try:
        destinations = [destination_of(delivery) for delivery in deliveries]
    except WrongSecretError as error:
        return [SendError(str(error))] * len(deliveries)
    with ThreadPoolExecutor(SENDS_PER_CHANNEL) as pool:
        return list(pool.map(attempt, destinations, [message_of([each], channel.kind) for each in deliveries]))


def _lacks_secret(channel: Channel) -> bool:
    return not channel.encrypted_secret or "secret" in channel.unreadable_secrets()


def _set_url(channel: Channel, url: str) -> None:
    if len(url) > LONGEST_URL:
        raise ValidationError({"url": _("O endereço passa de %(most)d caracteres.") % {"most": LONGEST_URL}})
    try:
        TRANSPORTS[channel.kind].check(url)
    except (SendError, FetchError) as error:
        raise ValidationError({"url": str(error)}) from None
    channel.url = url
    if channel.kind == Channel.Kind.EMAIL:
        channel.addresses, channel.has_own_server = mail.addresses_in(url), mail.has_own_server(url)


def _set_secret(channel: Channel, secret: str) -> None:
    if channel.kind != Channel.Kind.WEBHOOK:
        raise ValidationError({"secret": _("Só webhooks têm segredo de assinatura.")})
    try:
        webhook.key_of(secret)
    except SendError as error:
        raise ValidationError({"secret": str(error)}) from None
    channel.secret = secret


def _readdress(channel: Channel, before: Channel) -> None:
    """When one address replaces another, it takes over the waiting messages. A removed address's are cancelled."""
    waiting = pending().filter(channel=channel)
    recipients = {recipient.address.lower(): recipient for recipient in reach.of_channel(channel)}
    known = {address.lower() for address in before.addresses}
    removed, added = known - recipients.keys(), recipients.keys() - known
    for address in known:
        theirs = waiting.filter(address__iexact=address)
        heir = next(iter(added)) if address in removed and len(removed) == len(added) == 1 else address
        if recipient := recipients.get(heir):
            theirs.update(address=recipient.address, lane=recipient.lane)
        else:
            theirs.update(status=Delivery.Status.CANCELLED, holder=None)
