"""A webhook that answers 410 is sent nothing more. Its messages are kept until an admin enables it again."""

from django.db import transaction
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from audit import log
from monitor.alerts.sending.retries import DUE, pending, start_over
from monitor.models.alerts import Channel, Delivery


@transaction.atomic
def disable(channel: Channel) -> None:
    """Do nothing if the channel's address was replaced since the request that got the 410."""
    unchanged = Channel.objects.filter(pk=channel.pk, encrypted_url=channel.encrypted_url, disabled_at=None)
    if unchanged.update(disabled_at=Now()):
        pending().filter(channel=channel, attempts__gt=0).update(next_attempt_at=Now())
        set_aside(channel)
        log.record("CHANNEL.DISABLED", None, channel=channel.pk, name=channel.name)


@transaction.atomic
def set_aside(channel: Channel) -> None:
    """Take a disabled channel's due messages off the queue. The lock keeps it from being enabled meanwhile."""
    if Channel.objects.select_for_update(no_key=True).filter(pk=channel.pk).exclude(disabled_at=None):
        error = _("O canal está desativado porque o destino respondeu HTTP 410.")
        pending().filter(DUE, channel=channel).update(status=Delivery.Status.FAILED, holder=None, error=error)


@transaction.atomic
def enable(channel: Channel) -> None:
    if Channel.objects.filter(pk=channel.pk).exclude(disabled_at=None).update(disabled_at=None):
        channel.deliveries.undelivered().update(status=Delivery.Status.PENDING)
        start_over(channel.deliveries.all())
    channel.disabled_at = None
