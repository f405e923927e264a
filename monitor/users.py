"""Roles, permissions and API tokens."""

import hashlib
import secrets
from datetime import datetime

from django.contrib.auth.models import Group, Permission, User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from audit import log
from monitor.models import ApiToken

VIEW = "monitor.SOURCE_MONITOR_VIEW"
RUN = "monitor.SOURCE_MONITOR_RUN"
MANAGE = "monitor.SOURCE_MONITOR_MANAGE"


class Role(models.TextChoices):
    VIEWER = "viewer", _("Leitor")
    CURATOR = "curator", _("Curador")
    ADMIN = "admin", _("Administrador")


PERMISSIONS = {Role.VIEWER: [VIEW], Role.CURATOR: [VIEW, RUN, MANAGE], Role.ADMIN: [VIEW, RUN, MANAGE]}
NAME_TAKEN = _("Um usuário com este nome já existe. Maiúsculas e minúsculas não contam.")


def find_user(name: str) -> User | None:
    """In any case. Of two old accounts whose names differ only in case, each answers to its exact spelling."""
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
    _grant(user, Role(role))
    log.record("USER.CREATED", actor, user=user.username, role=role)
    return user, password


@transaction.atomic
def change_role(user: User, role: str, actor: User | None) -> None:
    before = role_of(user)
    if before != role:
        _grant(user, Role(role))
        log.record("USER.ROLE_CHANGED", actor, user=user.username, before=before, after=role)


def role_of(user: User) -> Role | None:
    if user.is_superuser:
        return Role.ADMIN
    return next((Role(group.name) for group in user.groups.all() if group.name in Role.values), None)


@transaction.atomic
def issue_token(user: User, actor: User | None = None, expires_at: datetime | None = None) -> str:
    """Raises ValidationError."""
    if not user.is_active:
        raise ValidationError(_("Este usuário está desativado: o token não funcionaria."))
    if expires_at and expires_at <= timezone.now():
        raise ValidationError({"expires_at": _("A validade deve terminar no futuro.")})
    token = f"datta_{secrets.token_urlsafe(32)}"
    stored = ApiToken.objects.create(user=user, digest=_digest(token), prefix=token[:12], expires_at=expires_at)
    log.record("TOKEN.ISSUED", actor, user=user.username, token=stored.pk, expires_at=expires_at)
    return token


@transaction.atomic
def revoke_token(token: ApiToken, actor: User | None) -> None:
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        log.record("TOKEN.REVOKED", actor, user=token.user.username, token=token.pk)


def user_of_token(token: str) -> User | None:
    return User.objects.filter(
        api_tokens__in=ApiToken.objects.valid().filter(digest=_digest(token)), is_active=True
    ).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _grant(user: User, role: Role) -> None:
    group, _created = Group.objects.get_or_create(name=role.value)
    codenames = [permission.removeprefix("monitor.") for permission in PERMISSIONS[role]]
    group.permissions.add(*Permission.objects.filter(codename__in=codenames))
    user.groups.set([group])
    user.is_superuser = role == Role.ADMIN
    user.save(update_fields=["is_superuser"])
