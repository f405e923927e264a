"""Buttons on an object's page, each a POST to an address of its own."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from monitor.ui.base import ReadOnlyAdmin, admin_page


class WithButtons(ReadOnlyAdmin):
    """Each name in `buttons` is a method that takes the request and the object; its URL is named MODEL_NAME."""

    actions = None
    buttons: tuple[str, ...] = ()

    def get_urls(self) -> list[URLPattern]:
        prefix = f"alerts_{self.opts.model_name}"
        own = [path(f"<int:pk>/{name}/", self._view_of(name), name=f"{prefix}_{name}") for name in self.buttons]
        return [*own, *super().get_urls()]

    def state_of(self, instance: Any) -> str:
        """The state that the buttons depend on. The page sends it back as `seen`, so an outdated page is refused."""
        return ""

    def _view_of(self, name: str) -> Callable[..., Any]:
        @admin_page()
        @require_POST
        def view(request: HttpRequest, pk: int) -> HttpResponse:
            try:
                instance = self.found(request, pk)
                if request.POST.get("seen") not in (None, self.state_of(instance)):
                    raise ValidationError(_("Isto mudou desde que você abriu a página. Confira e tente de novo."))
                getattr(self, name)(request, instance)
            except ValidationError as error:
                messages.error(request, " ".join(error.messages))
            return redirect(f"admin:alerts_{self.opts.model_name}_change", pk)

        return view
