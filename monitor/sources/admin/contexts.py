"""Contexts, and who sees each."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from ingestion.models import Context
from monitor.accounts.memberships import check_access
from monitor.accounts.roles import ADMIN
from monitor.sources.contexts import edit_context
from monitor.sources.service import context_named
from monitor.ui.base import ManagedAdmin, user_of
from monitor.ui.edits import SharedForm, SharedFormAdmin
from monitor.ui.forms import errors_shown_in
from monitor.ui.templatetags.screens import badge

ACCESS_FIELDS = ["restricted", "members"]


class ContextForm(SharedForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Context
        fields = ["name", *ACCESS_FIELDS]
        help_texts = {
            "restricted": _("Só os membros e os administradores veem as suas fontes, mudanças e alertas."),
            "members": _("Sem membros, um contexto restrito continua fechado."),
        }

    def __init__(self, data: Any = None, _files: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if members := self.fields.get("members"):
            members.widget = members.widget.widget  # without the buttons that add and edit users
            members.help_text = self.Meta.help_texts["members"]
        self.bind_edits(data)

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        if not self.errors and "restricted" in data:
            with errors_shown_in(self):
                check_access(self.instance, data["name"], list(data["members"]), restricted=data["restricted"])


@admin.register(Context)
class ContextAdmin(SharedFormAdmin, ManagedAdmin):  # type: ignore[misc]
    form = ContextForm
    list_display = ("name", "access", "source_count", "export")
    search_fields = ("name__unaccent",)
    autocomplete_fields = ["members"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        counts = {"total": Count("sources", distinct=True), "member_count": Count("members", distinct=True)}
        return Context.objects.annotate(**counts).order_by(*Context._meta.ordering or ())

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [] if user_of(request).has_perm(ADMIN) else ACCESS_FIELDS

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        is_shown = user_of(request).has_perm(ADMIN) or (obj and obj.restricted)
        return ["name", *ACCESS_FIELDS] if is_shown else ["name"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return user_of(request).has_perm(ADMIN) if obj and obj.restricted else self.has_manage_permission(request)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        context = obj if change else context_named(obj.name, user_of(request))
        edit_context(context, user_of(request), **form.cleaned_data)
        obj.pk = context.pk
        if obj.restricted and "restricted" in form.changed_data:
            text = _("Os canais compartilhados só recebem deste contexto pelas assinaturas que o indicam.")
            messages.warning(request, text)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """The use case has saved the members."""

    @admin.display(description=_("acesso"), ordering="restricted")
    def access(self, context: Any) -> Any:
        if not context.restricted:
            return _("Todos")
        count = context.member_count
        return badge(
            ngettext("Restrito a %d membro", "Restrito a %d membros", count) % count
            if count
            else _("Só administradores")
        )

    @admin.display(description=_("fontes"), ordering="total")
    def source_count(self, context: Any) -> str:
        address = f"{reverse('admin:monitor_connection_changelist')}?context__id__exact={context.pk}&archived=too"
        return format_html('<a class="dt-link" href="{}">{}</a>', address, context.total)

    @admin.display(description=_("trechos"))
    def export(self, context: Context) -> str:
        address = reverse("research-export", args=[context.pk])
        return format_html('<a class="dt-link" href="{}">{}</a>', address, _("Exportar em JSON Lines"))
