"""What the provider's groups are worth here, by DATTA_OIDC_ROLES and DATTA_OIDC_CONTEXTS."""

import logging
from collections.abc import Collection

from django.conf import settings

from ingestion.models import Context
from monitor.accounts.roles import PERMISSIONS, Role
from monitor.accounts.visibility import unrestricted
from monitor.common.typed_values import is_id

logger = logging.getLogger(__name__)


def role_for(groups: Collection[str]) -> Role | None:
    """The least role that holds every permission of the roles that these groups give."""
    roles = {Role(role) for group, role in settings.DATTA_OIDC_ROLES if group in groups}
    if Role.ADMIN in roles:
        return Role.ADMIN
    needed = {permission for role in roles for permission in PERMISSIONS[role]}
    return next(role for role in Role if needed <= set(PERMISSIONS[role])) if roles else None


def context_ids_for(groups: Collection[str]) -> set[int]:
    """Only restricted contexts have members. Each is given by its number or its name."""
    ids = set()
    for name in {name for group, name in settings.DATTA_OIDC_CONTEXTS if group in groups}:
        with unrestricted():
            named = Context.objects.filter(pk=name) if is_id(name) else Context.objects.named(name)
            context = named.filter(restricted=True).first()
        if context:
            ids.add(context.pk)
        else:
            logger.warning("DATTA_OIDC_CONTEXTS names %r, which is not a restricted context", name)
    return ids
