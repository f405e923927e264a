"""Finding, creating and changing users."""

import secrets

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit import log
from monitor.accounts.roles import Role, change_role, grant
from monitor.accounts.tokens import revoke_token
from monitor.models import Identity

UPDATED = "USER.UPDATED"
PASSWORD_CHANGED = "USER.PASSWORD_CHANGED"  # by its owner, who knew the old one
PASSWORD_RESET = "USER.PASSWORD_RESET"  # by an admin or the operator
PASSWORD_RECOVERED = "USER.PASSWORD_RECOVERED"  # through a link sent by e-mail
PASSWORD_ACTIONS = (PASSWORD_CHANGED, PASSWORD_RESET, PASSWORD_RECOVERED)
NAME_TAKEN = gettext_lazy("Um usuário com este nome já existe. Maiúsculas e minúsculas não contam.")


def find_user(name: str) -> User | None:
    """Ignores case, unless two old accounts differ only in case: then the exact spelling is needed."""
    name = User.normalize_username(name)
    matches = list(User.objects.filter(username__iexact=name).order_by("pk"))
    return next((user for user in matches if user.username == name), matches[0] if matches else None)


@transaction.atomic
def create_user(name: str, role: str, *, email: str = "", actor: User | None = None) -> tuple[User, str]:
    """Return the user and their generated password. Raises ValidationError for a bad or taken name."""
    password = secrets.token_urlsafe(12)
    user = User(username=name, email=email, is_staff=True)
    user.set_password(password)
    user.full_clean(validate_unique=False)
    try:
        user.save()
    except IntegrityError:
        raise ValidationError({"username": NAME_TAKEN}) from None
    grant(user, Role(role))
    log.record("USER.CREATED", actor, user=user.username, role=role)
    return user, password


def user_named(name: str) -> User:
    if user := find_user(name):
        return user
    raise ValidationError(_("Não há usuário chamado “%(name)s”. Crie-o com `datta adduser`.") % {"name": name})


@transaction.atomic
def update_user(
    user: User, actor: User, *, role: str | None = None, email: str | None = None, is_active: bool | None = None
) -> None:
    """Set what is given. Raises ValidationError rather than let an admin lock themselves out."""
    if user == actor and (is_active is False or role not in (None, Role.ADMIN)):
        raise ValidationError(_("Você não pode tirar o seu próprio acesso de administrador. Peça a outro."))
    # Locked, so that two admins cannot demote each other at once and leave none.
    locked = User.objects.select_for_update(no_key=True).order_by("pk").in_bulk([user.pk, actor.pk])
    if not (locked[actor.pk].is_superuser and locked[actor.pk].is_active):
        raise PermissionDenied
    user.refresh_from_db()
    from_provider = is_from_provider(user)
    if role and from_provider:
        raise ValidationError(_("O papel desta pessoa vem dos grupos dela no provedor de identidade."))
    before = {"email": user.email, "is_active": user.is_active or is_suspended(user)}
    user.email = user.email if email is None else email
    after = {"email": user.email, "is_active": before["is_active"] if is_active is None else is_active}
    # Also on reactivation, since an older release or a database edit may have deactivated without this.
    ends_access = before["is_active"] != after["is_active"]
    if ends_access:
        # Someone from the provider comes back only when it confirms them, at their next sign-in.
        user.is_active = bool(is_active) and not from_provider
        Identity.objects.filter(user=user).update(suspended=bool(is_active), grant="")
    # Saving may lock the audit log, which must come after these locks.
    tokens = list(user.api_tokens.valid().select_for_update()) if ends_access else []
    user.save(update_fields=list(after))
    if ends_access:
        end_sessions(user)
    for token in tokens:
        revoke_token(token, actor)
    if role:
        change_role(user, role, actor)
    if before != after:
        log.record(UPDATED, actor, user=user.username, before=before, after=after)


def reset_password(user: User, actor: User) -> str:
    """Return the new, generated password."""
    password = secrets.token_urlsafe(12)
    set_password(user, password, actor, PASSWORD_RESET)
    return password


@transaction.atomic
def set_password(user: User, password: str, actor: User | None, action: str) -> None:
    """The user's sessions and password links stop working, and earlier failed logins stop counting."""
    if is_from_provider(user):
        raise ValidationError(_("Esta pessoa entra pelo provedor de identidade, e não tem senha no DATTA."))
    user.set_password(password)
    user.save(update_fields=["password"])
    log.record(action, actor, user=user.username)


def is_from_provider(user: User) -> bool:
    return Identity.objects.filter(user=user).exists()


def is_suspended(user: User) -> bool:
    return Identity.objects.filter(user=user, suspended=True).exists()


def end_sessions(user: User, *, keep: str | None = None) -> None:
    live = Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=keep).iterator()
    keys = [session.pk for session in live if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=keys).delete()
