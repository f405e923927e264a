"""The users who come from the provider. Each is known by issuer and subject alone, and has no password here."""

import re
from contextlib import suppress
from http import HTTPStatus
from itertools import count

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit import log
from audit.locks import advisory_lock
from ingestion.models import Context
from monitor.accounts.memberships import set_membership
from monitor.accounts.roles import change_role, role_of
from monitor.accounts.service import UPDATED, end_sessions, find_user
from monitor.accounts.sso.groups import context_ids_for, role_for
from monitor.accounts.sso.provider import Grant, Person, SignInError
from monitor.accounts.tokens import revoke_token
from monitor.accounts.visibility import unrestricted
from monitor.models import Identity

LONGEST_NAME = 100
LONGEST_EMAIL = 254


class Reason(models.TextChoices):
    NO_ROLE = "no_role", gettext_lazy("nenhum grupo da pessoa dá acesso")
    NOT_CONFIRMED = "not_confirmed", gettext_lazy("o provedor de identidade não confirma mais a pessoa")


class NoAccessError(SignInError):
    status = HTTPStatus.FORBIDDEN


def admit(person: Person, grant: Grant | None) -> User:
    """The user of someone who has just signed in, created or brought up to date. Raises NoAccessError."""
    has_role = role_for(person.groups) is not None
    with log.atomic():
        advisory_lock("single sign-on")  # two first sign-ins must not take one name
        known = Identity.objects.filter(issuer=settings.DATTA_OIDC_ISSUER, subject=person.subject).first()
        identity = locked(known) if known else _created(person) if has_role else None
        if identity:
            if not (identity.user.is_active or identity.suspended):
                raise NoAccessError(_("Um administrador desativou a sua conta no DATTA."))
            identity.grant, identity.checked_at = grant.sealed() if grant else "", timezone.now()
            confirm(identity, person)
            if has_role and identity.suspended:
                _resume(identity)
            follow_groups(identity)
            identity.save()
    if identity and has_role:
        return identity.user
    # Raised only now, so that what the person has lost stays lost.
    groups = person.groups[:50]
    log.record("USER.SIGN_IN_REFUSED", None, name=person.name[:LONGEST_NAME], subject=person.subject, groups=groups)
    raise NoAccessError(_("Nenhum dos seus grupos dá acesso ao DATTA. Peça-o a quem administra os acessos da empresa."))


def locked(identity: Identity) -> Identity:
    """As it is now. The user is locked first, as when an admin edits them."""
    User.objects.select_for_update(no_key=True).get(pk=identity.user_id)
    return Identity.objects.select_for_update(of=["self"]).select_related("user").get(pk=identity.pk)


def confirm(identity: Identity, person: Person) -> None:
    identity.groups, identity.confirmed_at, identity.warned = person.groups, timezone.now(), False
    user, email = identity.user, _usable_email(person)
    if email and email != user.email:
        log.record_last(UPDATED, None, user=user.username, before={"email": user.email}, after={"email": email})
        user.email = email
        user.save(update_fields=["email"])


def follow_groups(identity: Identity) -> None:
    """Give the role and the memberships that the groups are worth, and take away those that they were."""
    user, role = identity.user, role_for(identity.groups)
    wanted = context_ids_for(identity.groups) if role else set()
    # Every row is locked before the first audit event, whose own lock must come last.
    contexts = _locked_contexts(wanted | set(identity.context_ids))
    if role:
        change_role(user, role, None)
    else:
        _withdraw_access(identity)
    for context in contexts:
        set_membership(context, user, None, member=context.pk in wanted)
    identity.context_ids = sorted(wanted)


def suspend(identity: Identity, reason: Reason) -> None:
    """An inactive user has no session, token, feed or alert. Their next accepted sign-in undoes it."""
    user, identity.grant = identity.user, ""
    if user.is_active:
        user.is_active, identity.suspended = False, True
        user.save(update_fields=["is_active"])
        end_sessions(user)
        log.record_last("USER.SUSPENDED", None, user=user.username, reason=reason.label)


def _resume(identity: Identity) -> None:
    identity.user.is_active, identity.suspended = True, False
    identity.user.save(update_fields=["is_active"])
    log.record_last("USER.RESUMED", None, user=identity.user.username)


def _withdraw_access(identity: Identity) -> None:
    user = identity.user
    tokens = list(user.api_tokens.valid().select_for_update())
    suspend(identity, Reason.NO_ROLE)
    for token in tokens:
        revoke_token(token, None)
    if before := role_of(user):
        user.groups.clear()
        user.is_superuser = False
        user.save(update_fields=["is_superuser"])
        log.record("USER.ROLE_CHANGED", None, user=user.username, before=before, after=None)


def _created(person: Person) -> Identity:
    _locked_contexts(context_ids_for(person.groups))
    user = User(username=_free_name(person.name), email=_usable_email(person), is_staff=True)
    user.set_unusable_password()
    user.save()
    issuer, now = settings.DATTA_OIDC_ISSUER, timezone.now()
    log.record("USER.CREATED", None, user=user.username, issuer=issuer, subject=person.subject)
    return Identity.objects.create(user=user, issuer=issuer, subject=person.subject, confirmed_at=now, checked_at=now)


def _free_name(wanted: str) -> str:
    """A name is only a label: one that is taken gets a number, and it never changes, since the audit log holds it."""
    name = re.sub(r"[^\w.@+-]+", ".", User.normalize_username(wanted))[:LONGEST_NAME].strip(".") or "pessoa"
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(name for name in names if find_user(name) is None)


def _usable_email(person: Person) -> str:
    with suppress(ValidationError):
        validate_email(person.email)
        return person.email if len(person.email) <= LONGEST_EMAIL else ""
    return ""


def _locked_contexts(ids: set[int]) -> list[Context]:
    with unrestricted():
        return list(Context.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True))
