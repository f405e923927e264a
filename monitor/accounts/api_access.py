"""Who is calling, and whether they may."""

from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _
from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from monitor.accounts.roles import MANAGE, RUN, VIEW
from monitor.accounts.tokens import user_of_token

ADMIN = "monitor.ADMINISTER"  # granted to no one, so only superusers hold it

_REFUSALS = {
    VIEW: _("Você não tem permissão para ver as fontes e o seu monitoramento."),
    RUN: _("Você não tem permissão para executar verificações."),
    MANAGE: _("Você não tem permissão para alterar fontes, agendas ou mudanças."),
    ADMIN: _("Você não tem permissão para isto: só administradores têm."),
}


class TokenAuthentication(authentication.BaseAuthentication):
    # Prometheus and many clients can only say Bearer.
    schemes = ("token", "bearer")

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _space, token = request.headers.get("Authorization", "").strip().partition(" ")
        if scheme.lower() not in self.schemes:
            return None
        if user := user_of_token(token.strip()):
            return user, None
        raise exceptions.AuthenticationFailed(_("Token inválido, expirado ou revogado."))

    def authenticate_header(self, request: Request) -> str:
        return "Token"


class RolePermission(permissions.BasePermission):
    """Reading needs the view's `read_permission`, anything else its `write_permission`; unstated, an admin."""

    def has_permission(self, request: Request, view: Any) -> bool:
        kind = "read_permission" if request.method in permissions.SAFE_METHODS else "write_permission"
        needed = getattr(view, kind, ADMIN)
        self.message = _REFUSALS.get(needed, _REFUSALS[ADMIN])
        return request.user.has_perm(needed)
