"""Refusing a user whose role lacks a permission: `require` for pages, `RolePermission` for the API."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from rest_framework import permissions
from rest_framework.request import Request

from monitor.accounts.roles import ADMIN, MANAGE, RUN, VIEW

_REFUSALS = {
    VIEW: _("Você não tem permissão para ver as fontes e o seu monitoramento."),
    RUN: _("Você não tem permissão para executar verificações."),
    MANAGE: _("Você não tem permissão para alterar fontes, agendas ou mudanças."),
    ADMIN: _("Você não tem permissão para isto: só administradores têm."),
}


def require(request: HttpRequest, permission: str) -> None:
    if not request.user.has_perm(permission):
        raise PermissionDenied


class RolePermission(permissions.BasePermission):
    """Reading needs the view's `read_permission`, anything else its `write_permission`; unstated, an admin."""

    def has_permission(self, request: Request, view: Any) -> bool:
        kind = "read_permission" if request.method in permissions.SAFE_METHODS else "write_permission"
        needed = getattr(view, kind, ADMIN)
        self.message = _REFUSALS.get(needed, _REFUSALS[ADMIN])
        return request.user.has_perm(needed)
