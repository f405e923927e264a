"""Roles, and the permissions that each one holds."""

from django.contrib.auth.models import Group, Permission, User
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from audit import log

VIEW = "monitor.SOURCE_MONITOR_VIEW"
RUN = "monitor.SOURCE_MONITOR_RUN"
MANAGE = "monitor.SOURCE_MONITOR_MANAGE"
ADMIN = "monitor.ADMINISTER"  # granted to no one, so only superusers hold it


class Role(models.TextChoices):
    VIEWER = "viewer", _("Leitor")
    CHECKER = "checker", _("Verificador")
    EDITOR = "editor", _("Editor")
    CURATOR = "curator", _("Curador")
    ADMIN = "admin", _("Administrador")


PERMISSIONS = {
    Role.VIEWER: [VIEW],
    Role.CHECKER: [VIEW, RUN],
    Role.EDITOR: [VIEW, MANAGE],
    Role.CURATOR: [VIEW, RUN, MANAGE],
    Role.ADMIN: [VIEW, RUN, MANAGE],
}


@transaction.atomic
def change_role(user: User, role: str, actor: User | None) -> None:
    before = role_of(user)
    if before != role:
        grant(user, Role(role))
        log.record("USER.ROLE_CHANGED", actor, user=user.username, before=before, after=role)


def role_of(user: User) -> Role | None:
    if user.is_superuser:
        return Role.ADMIN
    return next((Role(group.name) for group in user.groups.all() if group.name in Role.values), None)


def grant(user: User, role: Role) -> None:
    group, _created = Group.objects.get_or_create(name=role.value)
    codenames = [permission.removeprefix("monitor.") for permission in PERMISSIONS[role]]
    group.permissions.add(*Permission.objects.filter(codename__in=codenames))
    user.groups.set([group])
    user.is_superuser = role == Role.ADMIN
    user.save(update_fields=["is_superuser"])
