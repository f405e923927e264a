from hashlib import sha256
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from monitor.alerts.admin.buttons import WithButtons
from monitor.alerts.service import channels
from monitor.models.alerts import Channel, Delivery
from monitor.ui.base import AdminsOnlyAdmin, user_of
from monitor.ui.detail import admin_url
from monitor.ui.edits import SharedForm, SharedFormAdmin
from monitor.ui.forms import errors_shown_in
from monitor.ui.shown_once import redirect_showing
from monitor.ui.templatetags.screens import badge


class ChannelForm(SharedForm, forms.ModelForm):  # type: ignore[type-arg]
    url = forms.CharField(
        label=_("Endereço"),
        required=False,
        widget=UnfoldAdminTextInputWidget(attrs={"autocomplete": "off"}),
        help_text=_(
            "E-mail: fiscal@example.org, rh@example.org. Webhook: https://…. Apprise: o endereço do webhook do Slack, "
            "Teams ou Discord, ou tgram://TOKEN/CHAT. Fica cifrado e não é mostrado de novo; ao editar, deixe em "
            "branco para mantê-lo."
        ),
    )
    secret = forms.CharField(
        label=_("Segredo de assinatura"),
        required=False,
        widget=UnfoldAdminTextInputWidget(attrs={"autocomplete": "off"}),
        help_text=_("Só para webhooks. Em branco, o DATTA gera um ao criar o canal e o mantém ao editar."),
    )
    secrets_seen = forms.CharField(required=False, widget=forms.HiddenInput)
    generated_secret = ""

    def __init__(self, data: Any = None, _files: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if "max_body_kb" in self.fields:
            self.fields["max_body_kb"].required = False
        stored = f"{self.instance.encrypted_url}{self.instance.encrypted_secret}"
        self.initial["secrets_seen"] = sha256(stored.encode()).hexdigest()[:16]
        self.bind_edits(data)

    def clean_max_body_kb(self) -> int:
        typed = self.cleaned_data["max_body_kb"]
        return int(self.instance.max_body_kb if typed is None else typed)

    def clean(self) -> None:
        super().clean()
        if "secrets_seen" in self.changed_by_others and any(map(self.cleaned_data.get, ("url", "secret"))):
            self.add_error("url", _("Outra pessoa trocou o endereço ou o segredo. Salve de novo para substituí-los."))

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_valid():
            with errors_shown_in(self):
                secrets = self.cleaned_data["url"], self.cleaned_data["secret"]
                self.generated_secret = channels.prepare_channel(self.instance, *secrets)


@admin.register(Channel)
class ChannelAdmin(WithButtons, SharedFormAdmin, AdminsOnlyAdmin):  # type: ignore[misc]
    form = ChannelForm
    list_display = ["name", "kind", "subscribers", "health"]
    buttons = ("test",)
    change_form_outer_before_template = "alerts/channel_panel.html"  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Channel]:
        tried = Delivery.objects.filter(channel=OuterRef("pk"), attempts__gt=0)
        stuck = tried.undelivered().exclude(error="")
        last = tried.filter(holder=None)
        last_error = Coalesce(Subquery(stuck.values("error")[:1]), Subquery(last.values("error")[:1]))
        return Channel.objects.annotate(subscribed=Count("subscriptions"), last_error=last_error).order_by("-pk")

    def get_readonly_fields(self, request: HttpRequest, obj: Channel | None = None) -> list[str]:
        return ["kind"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Channel | None = None) -> Any:
        of_webhooks = ["secret", "max_body_kb"] if obj is None or obj.kind == Channel.Kind.WEBHOOK else []
        return ["name", "kind", "url", *of_webhooks, "secrets_seen"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_manage_permission(request)

    @admin.display(description=_("assinaturas"))
    def subscribers(self, channel: Any) -> str:
        return str(channel.subscribed or badge(_("Nenhuma: não recebe avisos"), "warning"))

    @admin.display(description=_("situação"))
    def health(self, channel: Any) -> str:
        if channel.disabled_at:
            return badge(_("Desativado"), "bad")
        if channel.unreadable_secrets():
            return badge(_("Endereço ilegível"), "bad")
        if channel.last_error is None:
            return badge(_("Ainda não usado"))
        return badge(_("Falhou"), "bad") if channel.last_error else badge(_("Entregue"), "good")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        channels.save_channel(obj, user_of(request))
        obj.generated_secret = form.generated_secret

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        if obj.generated_secret:
            return self._show_secret(request, obj)
        messages.success(request, _("Canal criado. Envie um teste e crie uma assinatura para ele."))
        return redirect("admin:alerts_channel_change", obj.pk)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return self._show_secret(request, obj) if obj.generated_secret else super().response_change(request, obj)

    def _show_secret(self, request: HttpRequest, channel: Any) -> HttpResponse:
        title, advice = _("Segredo de assinatura"), _("Ele vai no sistema que recebe o webhook.")
        messages.success(request, _("Canal salvo."))
        return redirect_showing(request, admin_url(channel), channel.generated_secret, title=title, advice=advice)

    def delete_model(self, request: HttpRequest, obj: Channel) -> None:
        channels.delete_channel(obj, user_of(request))

    def test(self, request: HttpRequest, channel: Channel) -> None:
        for delivery in channels.send_test(channel, user_of(request)):
            name = delivery.address or delivery.recipient
            if delivery.error:
                messages.error(request, f"{name}: {delivery.error}")
            else:
                messages.success(request, _("Teste entregue a %(name)s.") % {"name": name})
