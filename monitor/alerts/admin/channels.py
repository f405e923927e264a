from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from monitor.admin.base import AdminsOnlyAdmin, page, user_of
from monitor.alerts import channels
from monitor.alerts.admin.buttons import WithButtons
from monitor.alerts.models import Channel, Delivery
from monitor.templatetags.screens import badge


class SecretInput(UnfoldAdminTextInputWidget):
    """Legible while it is typed, and never sent back."""

    def format_value(self, value: object) -> None:
        return None


class ChannelForm(forms.ModelForm):  # type: ignore[type-arg]
    url = forms.CharField(
        label=_("Endereço"),
        required=False,
        widget=SecretInput(attrs={"autocomplete": "off"}),
        help_text=_(
            "E-mail: fiscal@example.org, rh@example.org. Webhook: https://…. Apprise: o endereço do webhook do Slack, "
            "Teams ou Discord, ou tgram://TOKEN/CHAT. Fica cifrado e não é mostrado de novo; ao editar, deixe em "
            "branco para mantê-lo."
        ),
    )
    secret = forms.CharField(
        label=_("Segredo de assinatura"),
        required=False,
        widget=SecretInput(attrs={"autocomplete": "off"}),
        help_text=_("Só para webhooks. Em branco, o DATTA gera um ao criar o canal e o mantém ao editar."),
    )
    generated_secret = ""

    class Meta:
        model = Channel
        fields = ["name", "kind"]

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_valid():
            try:
                secrets = self.cleaned_data["url"], self.cleaned_data["secret"]
                self.generated_secret = channels.prepare_channel(self.instance, *secrets)
            except ValidationError as error:
                self.add_error(None, error)


@admin.register(Channel)
class ChannelAdmin(WithButtons, AdminsOnlyAdmin):  # type: ignore[misc]
    form = ChannelForm
    list_display = ["name", "kind", "subscribers", "health"]
    actions = None
    buttons = ("test",)
    change_form_outer_before_template = "alerts/channel_panel.html"  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Channel]:
        last_try = Delivery.objects.filter(channel=OuterRef("pk"), attempts__gt=0, holder=None).values("error")[:1]
        return Channel.objects.annotate(wishes=Count("subscriptions"), last_error=Subquery(last_try)).order_by("-pk")

    def get_readonly_fields(self, request: HttpRequest, obj: Channel | None = None) -> list[str]:
        return ["kind"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Channel | None = None) -> Any:
        return ["name", "kind", "url", *(["secret"] if obj is None or obj.kind == Channel.Kind.WEBHOOK else [])]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_manage_permission(request)

    @admin.display(description=_("assinaturas"))
    def subscribers(self, channel: Any) -> str:
        return str(channel.wishes or badge(_("Nenhuma: não recebe avisos"), "warning"))

    @admin.display(description=_("última tentativa"))
    def health(self, channel: Any) -> str:
        if channel.last_error is None:
            return badge(_("Nenhuma"))
        return badge(_("Falhou"), "bad") if channel.last_error else badge(_("Entregue"), "good")

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        channels.save_channel(obj, user_of(request))
        obj.generated_secret = form.generated_secret

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        if obj.generated_secret:  # on a page of its own: a flash message would put it in a cookie
            context = {"channel": obj, "secret": obj.generated_secret}
            return page(request, "alerts/channel_secret.html", _("Canal criado"), context)
        messages.success(request, _("Canal criado. Envie um teste e crie uma assinatura para ele."))
        return redirect("admin:alerts_channel_change", obj.pk)

    def delete_model(self, request: HttpRequest, obj: Channel) -> None:
        channels.delete_channel(obj, user_of(request))

    def test(self, request: HttpRequest, channel: Channel) -> None:
        for delivery in channels.send_test(channel, user_of(request)):
            name = delivery.address or delivery.recipient
            if delivery.error:
                messages.error(request, f"{name}: {delivery.error}")
            else:
                messages.success(request, _("Teste entregue a %(name)s.") % {"name": name})
