"""Admins whose objects open as a page of their own instead of a form."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import URLPattern, path, reverse

from monitor.accounts.roles import VIEW
from monitor.ui.base import ReadOnlyAdmin, admin_page


def admin_url(instance: Any, view: str = "change") -> str:
    return reverse(f"admin:{instance._meta.app_label}_{instance._meta.model_name}_{view}", args=[instance.pk])


class DetailAdmin(ReadOnlyAdmin):
    def detail(self, request: HttpRequest, instance: Any) -> HttpResponse:
        raise NotImplementedError

    def routes(self) -> list[URLPattern]:
        return []

    def route(
        self, name: str, view: Callable[[HttpRequest, Any], HttpResponse], permission: str = VIEW, *methods: str
    ) -> URLPattern:
        """`<id>/name/`, whose view is handed the object. It answers only POST unless `methods` says otherwise."""
        allowed = methods or ("POST",)

        def with_instance(request: HttpRequest, object_id: int) -> HttpResponse:
            if request.method not in allowed:
                return HttpResponseNotAllowed(allowed)
            return view(request, self.found(request, object_id))

        url_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(f"<int:object_id>/{name}/", admin_page(permission)(with_instance), name=url_name)

    def get_urls(self) -> list[URLPattern]:
        # The audit log is the history; Django's own would always be empty.
        standard = [url for url in super().get_urls() if not (url.name or "").endswith("_history")]
        return self.routes() + standard

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method == "POST" and not self.has_change_permission(request):
            raise PermissionDenied
        return self.detail(request, self.found(request, object_id))
