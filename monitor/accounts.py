"""What an admin does to an existing user."""

import secrets

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from audit import log
from monitor.users import Role, change_role


@transaction.atomic
def update_user(user: User, actor: User, *, role: str, email: str, is_active: bool) -> None:
    """Raises ValidationError rather than let an admin lock themselves out."""
    if user == actor and not (is_active and role == Role.ADMIN):
        raise ValidationError(_("Você não pode tirar o seu próprio acesso de administrador. Peça a outro."))
    before, after = {"email": user.email, "is_active": user.is_active}, {"email": email, "is_active": is_active}
    user.email, user.is_active = email, is_active
    user.save(update_fields=list(after))
    change_role(user, role, actor)
    if before != after:
        log.record("USER.UPDATED", actor, user=user.username, before=before, after=after)


@transaction.atomic
def reset_password(user: User, actor: User) -> str:
    """Return the new, generated password. The user's sessions end."""
    password = secrets.token_urlsafe(12)
    user.set_password(password)
    user.save(update_fields=["password"])
    log.record("USER.PASSWORD_RESET", actor, user=user.username)
    return password
