"""What every screen builds on: the three permissions, and pages outside a ModelAdmin.

    @admin_page(VIEW)
    def report(request):
        return page(request, "my/report.html", _("Relatório"), {"rows": paginate(request, rows)})

Templates extend "datta/page.html", `{% load screens %}` and use the classes of "datta/datta.css".
"""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.functional import Promise

from monitor.accounts.role_checks import require
from monitor.accounts.roles import MANAGE, VIEW
from monitor.common.paging import KeysFirstPaginator
from monitor.ui.alphabetical import AlphabeticalList
from monitor.ui.stock_messages import NeutralMessagesAdmin

View = Callable[..., Any]
Crumb = tuple[object, str]  # a title and its address, which may be empty


def user_of(request: HttpRequest) -> User:
    """The user of a request that has passed the login."""
    return cast(User, request.user)


def admin_page(permission: str = VIEW) -> Callable[[View], View]:
    """Put a view behind the admin's login and one permission."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            require(request, permission)
            return cast(HttpResponseBase, view(request, *args, **kwargs))

        return admin.site.admin_view(guarded)

    return decorate


def page(
    request: HttpRequest,
    template: str,
    title: str | Promise,
    context: Mapping[str, Any] | None = None,
    *,
    crumbs: Iterable[Crumb] = (),
    status: int = 200,
) -> TemplateResponse:
    """A page inside the admin's frame; `crumbs` are the pages above it."""
    request.current_app = admin.site.name
    frame = admin.site.each_context(request) | {"title": title, "crumbs": list(crumbs)}
    return TemplateResponse(request, template, frame | dict(context or {}), status=status)


def paginate(request: HttpRequest, rows: Any, per_page: int = 20, parameter: str = "page") -> Page[Any]:
    """The page that the query string asks for. `{% pager rows %}` draws the links to the others."""
    return Paginator(rows, per_page).get_page(request.GET.get(parameter))


class ReadOnlyAdmin(NeutralMessagesAdmin):
    """Whoever may view can browse; no one adds, changes or deletes."""

    list_per_page = 50
    paginator = KeysFirstPaginator
    show_add_link = False  # lists have a labelled button instead
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    empty_value_display = "—"

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return AlphabeticalList

    def found(self, request: HttpRequest, object_id: int | str) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (instance := self.get_object(request, str(object_id))) is None:
            raise Http404
        return instance

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return user_of(request).has_perm(VIEW)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_manage_permission(self, request: HttpRequest) -> bool:
        """For `@admin.action(permissions=["manage"])`."""
        return user_of(request).has_perm(MANAGE)


class ManagedAdmin(ReadOnlyAdmin):
    """Curators also add and change."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_manage_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_manage_permission(request)


class AdminsOnlyAdmin(ManagedAdmin):
    """Only admins view, add and change."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_manage_permission(request)

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return user_of(request).is_superuser
