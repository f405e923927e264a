"""API tokens. Only a hash of each is stored."""

import hashlib
import secrets
from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from audit import log
from monitor.models import ApiToken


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
