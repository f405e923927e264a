"""Password logins, audited and throttled. The audit log is the counter, so the limits hold with Redis down."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from audit import log
from audit.locks import advisory_lock
from audit.models import AuditEvent
from monitor.accounts.request_origin import client_ip, recent_events
from monitor.accounts.second_factor import has_second_factor
from monitor.accounts.service import PASSWORD_ACTIONS, find_user

LOGGED_IN = "USER.LOGGED_IN"
FAILED = "USER.LOGIN_FAILED"

MINUTES = 15
FAILURES_PER_NAME_AND_ADDRESS = 5
FAILURES_PER_ADDRESS = 30
FAILURES_PER_NAME = 30


class SecondFactorNeededError(Exception):
    """The password is right, and is not enough. It is raised so that no caller can mistake this for a login."""

    def __init__(self, user: User) -> None:
        self.user = user


class ThrottledBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> Any:
        known = find_user(username) if username else None
        username = known.username if known else username
        if request is None or username is None:
            return self._user_with(request, username, password)
        address = client_ip(request)
        with transaction.atomic():
            # One guess at a time from an address, or a burst would all be counted too late.
            advisory_lock(f"login:{address}")
            if _is_throttled(username, address):
                raise _refusal(request)
            if user := self._user_with(request, username, password):
                record_login(request, user)
            else:
                # An unknown name is not logged: it may be a password typed in the wrong box.
                name = known.username if known else None
                log.record(FAILED, None, user=name, name_digest=digest_of(username), address=address)
        return user

    def _user_with(self, request: HttpRequest | None, username: str | None, password: str | None) -> User | None:
        user = super().authenticate(request, username, password)
        if user and has_second_factor(user):
            raise SecondFactorNeededError(user)
        return user


def record_login(request: HttpRequest, user: User, **details: Any) -> None:
    log.record(LOGGED_IN, user, address=client_ip(request), **details)


@receiver(user_logged_in)
def clear_expired_sessions(**signal: Any) -> None:
    """Django never deletes them by itself, and one may hold the text of an unsent form."""
    SessionStore.clear_expired()


@receiver(user_logged_out)
def record_logout(request: HttpRequest, user: User | None, **signal: Any) -> None:
    if user:
        log.record("USER.LOGGED_OUT", user, address=client_ip(request))


def was_throttled(request: HttpRequest) -> bool:
    return "datta.login_throttled" in request.META


def _refusal(request: HttpRequest) -> ValidationError:
    request.META["datta.login_throttled"] = True
    message = _("Muitas tentativas de entrar sem sucesso. Aguarde %(minutes)d minutos e tente de novo.")
    return ValidationError(message % {"minutes": MINUTES}, code="throttled")


def _is_throttled(name: str, address: str) -> bool:
    new_passwords = AuditEvent.objects.filter(action__in=PASSWORD_ACTIONS, details__user=name)
    new_password = new_passwords.aggregate(last=Max("pk", default=0))["last"]
    failures = recent_events(FAILED, timedelta(minutes=MINUTES)).filter(pk__gt=new_password)
    for_name = failures.filter(details__name_digest=digest_of(name))
    logins_from_here = AuditEvent.objects.filter(action=LOGGED_IN, actor=name, details__address=address)
    last_login = logins_from_here.values_list("pk", flat=True).first()
    if for_name.filter(details__address=address, pk__gt=last_login or 0).count() >= FAILURES_PER_NAME_AND_ADDRESS:
        return True
    # The wider limits spare an address that the user has logged in from: strangers cannot lock them out of it.
    return last_login is None and (
        for_name.count() >= FAILURES_PER_NAME
        or failures.filter(details__address=address).count() >= FAILURES_PER_ADDRESS
    )


def digest_of(name: str) -> str:
    """A hash by which the tries for a name or an e-mail are counted without putting it in the log."""
    return salted_hmac("login name", name.upper().casefold(), algorithm="sha256").hexdigest()[:24]
