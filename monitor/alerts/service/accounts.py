"""What a change in someone's account does to their messages and feed addresses."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from monitor.alerts.routing import reach
from monitor.alerts.sending.retries import pending, start_over
from monitor.alerts.service.feed_addresses import revoke_addresses_of
from monitor.models.alerts import Delivery


def on_user_saved(instance: User, created: bool, update_fields: Collection[str] | None, **_signal: Any) -> None:
    if not created and (update_fields is None or {"email", "is_active"} & set(update_fields)):
        with transaction.atomic():
            if not instance.is_active:
                revoke_addresses_of(instance)
            readdress_messages(instance)


def readdress_messages(user: User) -> None:
    """Send waiting messages to the account's current address, or cancel them if it has none or is inactive."""
    waiting = pending().filter(user=user)
    if recipients := reach.of_user(user):
        misaddressed = waiting.exclude(address=user.email)
        start_over(misaddressed)
        misaddressed.update(address=user.email, lane=recipients[0].lane)
    else:
        error = _("A conta ficou sem e-mail.") if user.is_active else _("A conta foi desativada.")
        waiting.update(status=Delivery.Status.CANCELLED, holder=None, error=error)
