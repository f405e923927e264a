"""Creating the channels and subscriptions that another monitor's file asks for, each of them once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from audit.locks import advisory_lock
from monitor.alerts.service.channels import prepare_channel, save_channel
from monitor.alerts.service.subscriptions import check_subscription, default_via, save_subscription
from monitor.alerts.transports import mail
from monitor.importing.entries import Destination, Omission, WantedSubscription
from monitor.importing.monitors.destinations import email
from monitor.importing.results import Outcome, RowResult
from monitor.models import Connection
from monitor.models.alerts import Channel, Subscription

_NARROWING = ("document", "norm", "articles", "keywords", "query", *Subscription.ACT_FILTERS)


@dataclass
class Subscriber:
    actor: User | None  # None at the terminal, whose operator may do all that an admin does
    dry_run: bool
    new_channels: int = 0
    new_subscriptions: int = 0
    _channels: dict[tuple[str, str], tuple[Channel | None, str]] = field(default_factory=dict, repr=False)
    _seen: set[str] = field(default_factory=set)

    def subscribe(self, row: RowResult, source: Connection, wanted: list[WantedSubscription]) -> None:
        """`source` is unsaved if this is a dry run and it is new."""
        for each in wanted:
            channels = [channel for to in each.destinations if (channel := self.channel_for(to, row.left_out))]
            recipients: list[Channel | None] = [*channels] or [None] * each.is_essential
            for channel in recipients:
                try:
                    name = self._ensure(source, channel, each.values)
                except (ValidationError, PermissionDenied) as error:
                    reason = " ".join(error.messages) if isinstance(error, ValidationError) else str(error)
                    if each.is_essential:
                        row.outcome = Outcome.FAILED
                        _add(row.errors.setdefault("row", []), f"{_('Assinatura')}: {reason}")
                    else:
                        _add(row.left_out, Omission(_("assinatura"), reason))
                else:
                    _add(row.recipients, name)

    def channel_for(self, destination: Destination, left_out: list[Omission]) -> Channel | None:
        key = destination.kind, destination.url
        if key not in self._channels:
            self._channels[key] = self._found_or_made(destination)
        channel, reason = self._channels[key]
        if reason:
            _add(left_out, Omission(destination.setting, reason))
        return channel

    def _found_or_made(self, destination: Destination) -> tuple[Channel | None, str]:
        if self.actor and not self.actor.is_superuser:
            return None, _("Só a importação de um administrador cria canais. Ele pode importar o mesmo arquivo.")
        channel = Channel(name=destination.name, kind=destination.kind)
        try:
            prepare_channel(channel, destination.url)
        except ValidationError as error:
            return self._instead_of(destination, " ".join(error.messages))
        with self._alone():
            stored = list(Channel.objects.order_by("pk"))
            for other in stored:
                if other.kind == channel.kind and "url" not in other.unreadable_secrets() and other.url == channel.url:
                    return other, ""
            names = {each.name for each in stored}
            numbered = (f"{channel.name} {number}" for number in range(2, len(names) + 2))
            channel.name = next(name for name in (channel.name, *numbered) if name not in names)
            if self.dry_run:
                channel.save()  # to check its subscriptions; the dry run is rolled back
            else:
                save_channel(channel, self.actor)
        self.new_channels += 1
        return channel, ""

    def _instead_of(self, refused: Destination, reason: str) -> tuple[Channel | None, str]:
        """The people on an e-mail server that DATTA may not reach are still told."""
        if refused.kind != Channel.Kind.EMAIL or not mail.has_own_server(refused.url):
            return None, reason
        try:
            plain = replace(refused, url=email("", "", mail.addresses_in(refused.url)).url)
        except ValueError:
            return None, reason
        channel = self.channel_for(plain, [])
        return channel, f"{reason} {_('Os e-mails saem pelo servidor de DATTA_EMAIL_URL.')}" if channel else reason

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """So that two imports at once do not both create the same thing."""
        with transaction.atomic():
            if not self.dry_run:
                advisory_lock("imported alerts")
            yield

    @cached_property
    def _owner(self) -> User | None:
        return self.actor or User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()

    def _ensure(self, source: Connection, channel: Channel | None, values: dict[str, Any]) -> str:
        """Returns who is told."""
        if not (owner := self._owner):
            raise ValidationError(_("Falta um administrador para ser o dono. Crie um e importe de novo."))
        via = default_via(owner, has_channel=channel is not None)
        if via == Subscription.Via.FEED:  # which has no clipping
            values = {name: values[name] for name in values.keys() - {"frequency", *Subscription.CLIPPING_OPTIONS}}
        # The other monitors did not remind anyone of dates.
        wanted = Subscription(owner=owner, via=via, channel=channel, reminders=False, **values)
        wanted.connection = source if source.pk else None
        check_subscription(wanted, owner)
        alike = {name: getattr(wanted, name) for name in ("changes", *values)}
        recipient = channel.name if channel else owner.username
        key = json.dumps([source.fingerprint, bool(channel), recipient, alike], sort_keys=True)
        if key not in self._seen:
            with self._alone():
                if not (source.pk and self._exists(wanted, alike)):
                    if not self.dry_run:
                        save_subscription(wanted, self.actor)
                    self.new_subscriptions += 1
            self._seen.add(key)
        return recipient if channel else f"{recipient} ({wanted.get_via_display()})"

    @staticmethod
    def _exists(wanted: Subscription, alike: dict[str, Any]) -> bool:
        """One that someone has since paused, or made a digest, still counts; one that tells of less does not."""
        found = Subscription.objects.filter(connection=wanted.connection, channel=wanted.channel)
        found = found if wanted.channel else found.filter(owner=wanted.owner)
        narrowing = {name: getattr(wanted, name) for name in _NARROWING}
        return found.filter(**(narrowing | alike)).exists()


def _add(items: list[Any], item: object) -> None:
    if item not in items:
        items.append(item)
