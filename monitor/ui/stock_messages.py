"""What the admin says after a save or a deletion. Django's own Portuguese treats every noun as masculine."""

from typing import Any

from django.contrib import messages
from django.contrib.admin.options import IS_POPUP_VAR
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from unfold.admin import ModelAdmin


class NeutralMessagesAdmin(ModelAdmin):
    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        if IS_POPUP_VAR in request.POST:
            return super().response_add(request, obj, post_url_continue)
        return self._saved(request, obj, _("%(kind)s “%(name)s”: cadastro feito."))

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if IS_POPUP_VAR in request.POST:
            return super().response_change(request, obj)
        return self._saved(request, obj, _("%(kind)s “%(name)s”: alterações salvas."))

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: int) -> HttpResponse:
        if IS_POPUP_VAR in request.POST:
            return super().response_delete(request, obj_display, obj_id)
        messages.success(request, _("%(kind)s “%(name)s”: exclusão feita.") % self._named(obj_display))
        return self.response_post_save_change(request, None)

    def _get_obj_does_not_exist_redirect(self, request: HttpRequest, opts: Any, object_id: str) -> HttpResponse:
        messages.warning(request, _("%(kind)s nº %(name)s não existe, ou não existe mais.") % self._named(object_id))
        return redirect("admin:index")

    def _saved(self, request: HttpRequest, obj: Any, text: str) -> HttpResponse:
        messages.success(request, text % self._named(obj))
        views = f"admin:{self.opts.app_label}_{self.opts.model_name}"
        if "_continue" in request.POST:
            return redirect(f"{views}_change", obj.pk)
        if "_addanother" in request.POST:
            return redirect(f"{views}_add")
        return self.response_post_save_change(request, obj)

    def _named(self, name: object) -> dict[str, object]:
        return {"kind": capfirst(self.opts.verbose_name), "name": name}
