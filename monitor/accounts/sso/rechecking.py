"""Asking the provider again about each person, so that access ends even for one who never signs in again."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from audit import log
from monitor.accounts.service import end_sessions
from monitor.accounts.sso import identities
from monitor.accounts.sso.provider import Grant, GrantEndedError, Person, Renewal, SignInError
from monitor.common.secrets import WrongSecretError
from monitor.common.smtp import MailError, send_text
from monitor.models import Identity

logger = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=15)
TURN_SECONDS = 20  # then the worker goes back to its other work


def recheck_due() -> None:
    end = time.monotonic() + TURN_SECONDS
    while time.monotonic() < end and (identity := _claim()):
        recheck(identity)


def recheck(identity: Identity) -> None:
    """No transaction is open while the provider or the mail server is awaited."""
    person, ended = _ask(identity)
    with _unless_signed_in_since(identity) as current:
        if current is None:
            return
        if person:
            identities.confirm(current, person)
        elif ended:
            current.grant = ""
            end_sessions(current.user)
        if (ended and ended.is_offline) or timezone.now() - current.confirmed_at > _grace():
            identities.suspend(current, identities.Reason.NOT_CONFIRMED)
        else:
            identities.follow_groups(current)  # also with no answer: the settings or the contexts may have changed
        current.save()
    _tell(current)


@transaction.atomic
def _claim() -> Identity | None:
    now = timezone.now()
    due = Q(checked_at__lte=now - INTERVAL) | Q(checked_at__gt=now + INTERVAL)  # the clock may have gone back
    waiting = Identity.objects.filter(due, user__is_active=True).order_by("checked_at")
    if identity := waiting.select_for_update(skip_locked=True, of=["self"]).first():
        identity.checked_at = now
        identity.save(update_fields=["checked_at"])
    return identity


def _ask(identity: Identity) -> tuple[Person | None, Grant | None]:
    """What the provider says now, or else the grant that it has stopped honouring. Neither, if it cannot be asked."""
    if not identity.grant or identity.issuer != settings.DATTA_OIDC_ISSUER:
        return None, None
    try:
        grant = Grant.unsealed(identity.grant)
        renewal = Renewal(grant)
        former, identity.grant = identity.grant, renewal.grant.sealed()
        Identity.objects.filter(pk=identity.pk, grant=former).update(grant=identity.grant)
        return renewal.person(), None
    except GrantEndedError:
        return None, grant
    except (SignInError, WrongSecretError) as error:
        logger.warning("Could not confirm %s with the identity provider: %s", identity.user.username, error)
        return None, None


@contextmanager
def _unless_signed_in_since(identity: Identity) -> Iterator[Identity | None]:
    """A sign-in or a deactivation that came while the provider was being asked is the later word."""
    with log.atomic():
        current = identities.locked(identity)
        yield current if current.confirmed_at == identity.confirmed_at and current.user.is_active else None


def _grace() -> timedelta:
    return timedelta(days=settings.DATTA_OIDC_GRACE_DAYS)


def _tell(identity: Identity) -> None:
    """Alerts must not stop without a word, or their silence would read as "nothing changed"."""
    if identity.suspended:
        text = _(
            "O provedor de identidade não confirma mais o seu acesso ao DATTA. Você não recebe mais alertas, e os seus "
            "tokens de API e endereços de feed deixaram de funcionar."
        )
        _send(identity, _("O seu acesso foi suspenso"), text)
    elif not identity.warned and timezone.now() - identity.confirmed_at > _grace() / 2:
        text = _(
            "O DATTA não tem conseguido confirmar o seu acesso no provedor de identidade. Se você não entrar até "
            "%(time)s, os seus alertas, tokens de API e endereços de feed param."
        ) % {"time": f"{timezone.localtime(identity.confirmed_at + _grace()):%d/%m/%Y %H:%M}"}
        if _send(identity, _("Entre no DATTA para manter os seus alertas"), text):
            Identity.objects.filter(pk=identity.pk, confirmed_at=identity.confirmed_at).update(warned=True)


def _send(identity: Identity, subject: str, text: str) -> bool:
    if not (settings.DATTA_EMAIL_URL and identity.user.email):
        return False
    link = _("Para entrar: %(url)s") % {"url": settings.DATTA_BASE_URL}
    try:
        send_text(identity.user.email, subject, f"{text}\n\n{link}\n")
    except MailError as error:
        logger.error("Could not tell %s about their access: %s", identity.user.username, error)
        return False
    return True
