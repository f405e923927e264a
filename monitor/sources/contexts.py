"""Renaming a context and choosing who sees it, as one edit."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Context
from monitor.accounts.memberships import set_access
from monitor.accounts.roles import ADMIN


@log.atomic()
def edit_context(
    context: Context,
    actor: User,
    *,
    name: str | None = None,
    members: Collection[User] | None = None,
    restricted: bool | None = None,
) -> None:
    """Set what is given and differs from what is stored. Raises ValidationError or PermissionDenied."""
    context.refresh_from_db(from_queryset=Context.objects.select_for_update(no_key=True))
    if name is not None:
        _rename(context, actor, name)
    if not has_access(context, members, restricted):
        set_access(context, actor, members=members, restricted=restricted)


def has_access(context: Context, members: Collection[User] | None, restricted: bool | None) -> bool:
    """Whether what is given is already so."""
    return restricted in (None, context.restricted) and (members is None or set(members) == set(context.members.all()))


def _rename(context: Context, actor: User, name: str) -> None:
    former, context.name = context.name, name
    context.full_clean()
    if context.name == former:
        return
    # Imports and the identity provider's groups find a context by its name.
    if context.restricted and not actor.has_perm(ADMIN):
        raise PermissionDenied(_("Só administradores mudam o nome de um contexto restrito."))
    context.save(update_fields=["name"])
    log.record_last("CONTEXT.RENAMED", actor, context=context.pk, before=former, after=context.name)
