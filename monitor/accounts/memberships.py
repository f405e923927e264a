"""Restricting a context, and choosing its members. With no actor, it is the operator or the identity provider."""

from collections.abc import Collection, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from audit import log
from ingestion.models import Context, Source
from monitor.accounts.roles import ADMIN
from monitor.accounts.visibility import unrestricted

# With `sources`, a list of ids: their context was restricted or opened, or they moved to another.
audience_changed = Signal()


@transaction.atomic
def set_access(
    context: Context, actor: User | None, *, members: Iterable[User] | None = None, restricted: bool | None = None
) -> None:
    """Set what is given. Members restrict a context; only `restricted=False` opens one, and that drops its members."""
    if actor and not actor.has_perm(ADMIN):
        raise PermissionDenied
    wanted = None if members is None else set(members)
    with unrestricted():
        stored = _locked(context)
        if restricted is None:
            restricted = stored.restricted or bool(wanted)
        if wanted is None:
            wanted = set(stored.members.all()) if restricted else set()
        check_access(stored, stored.name, wanted, restricted=restricted)
        _store(stored, actor, wanted, restricted=restricted)
    context.restricted = restricted


@transaction.atomic
def set_membership(context: Context, user: User, actor: User | None, *, member: bool) -> None:
    """Add or remove one member. It neither restricts an open context nor opens one that is left with no members."""
    if actor and not actor.has_perm(ADMIN):
        raise PermissionDenied
    with unrestricted():
        if (stored := _locked(context)).restricted:
            members = set(stored.members.all())
            _store(stored, actor, members | {user} if member else members - {user}, restricted=True)


def check_access(context: Context, name: str, members: Collection[User], *, restricted: bool) -> None:
    """Whether the stored context could take these. Raises ValidationError."""
    if members and not restricted:
        raise ValidationError({"members": _("Um contexto aberto não tem membros. Restrinja-o, ou esvazie a lista.")})
    if context.restricted and not restricted and Context.objects.named(name).filter(restricted=False).exists():
        raise ValidationError({"name": _("Já existe um contexto aberto com este nome. Mude o nome de um dos dois.")})


def move_source(source: Source, former: Context, actor: User | None) -> None:
    """Call it in the transaction that saves a source's new context. Raises ValidationError."""
    if source.context_id == former.pk or not (former.restricted or source.context.restricted):
        return
    if actor and not actor.has_perm(ADMIN):
        text = _("Só administradores põem uma fonte já cadastrada num contexto restrito, ou a tiram dele.")
        raise ValidationError({"context": text})
    audience_changed.send(Context, sources=[source.pk])


def _locked(context: Context) -> Context:
    return Context.objects.select_for_update(no_key=True).get(pk=context.pk)


def _store(context: Context, actor: User | None, members: set[User], *, restricted: bool) -> None:
    former, was_restricted = set(context.members.all()), context.restricted
    context.restricted = restricted
    context.save(update_fields=["restricted"])
    context.members.set(members)
    about: dict[str, Any] = {"context": context.pk, "name": context.name}
    events = []
    if restricted != was_restricted:
        audience_changed.send(Context, sources=list(context.sources.values_list("pk", flat=True)))
        events.append(log.draft("CONTEXT.RESTRICTED" if restricted else "CONTEXT.OPENED", actor, **about))
    for action, users in (("CONTEXT.MEMBER_ADDED", members - former), ("CONTEXT.MEMBER_REMOVED", former - members)):
        events += [log.draft(action, actor, user=name, **about) for name in sorted(user.username for user in users)]
    log.append(events)
