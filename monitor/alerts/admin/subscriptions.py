from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from ingestion.db.alphabet import folded
from ingestion.models.sources import lines_of
from ingestion.reading.structure import split_addresses
from monitor.accounts.roles import MANAGE
from monitor.alerts.admin.buttons import WithButtons
from monitor.alerts.routing.preview import preview
from monitor.alerts.service import subscriptions
from monitor.alerts.service.problems import RELATED, Problems
from monitor.models.alerts import Channel, Subscription
from monitor.models.norms import Norm
from monitor.norms.service import norm_named, parse
from monitor.ui.base import admin_page, user_of
from monitor.ui.edits import SharedForm, SharedFormAdmin
from monitor.ui.templatetags.screens import badge

Via = Subscription.Via


class TermsField(forms.CharField):
    """A list of terms, typed with `separator` between them."""

    def __init__(self, separator: str, **options: Any) -> None:
        super().__init__(required=False, **options)
        self.separator = separator

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return list(lines_of(super().clean(value).replace(self.separator.strip(" "), "\n")))


class AddressesField(TermsField):
    def clean(self, value: Any) -> list[str]:
        return [address for line in super().clean(value) for address in split_addresses(line)]


def _names_field(name: str, help_text: Any = "") -> TermsField:
    label = capfirst(Subscription._meta.get_field(name).verbose_name)  # type: ignore[union-attr]
    return TermsField("\n", label=label, widget=UnfoldAdminTextareaWidget(attrs={"rows": 2}), help_text=help_text)


class NormField(forms.CharField):
    """A norm as people type it. The page may be opened with its id."""

    def clean(self, value: Any) -> Norm | None:
        typed = super().clean(value)
        return norm_named(typed) if typed else None

    @staticmethod
    def spelling_of(initial: object) -> str:
        """Its name, or its URN where the name would be read as another norm."""
        text = str(initial or "")
        if not (text.isdecimal() and (norm := Norm.objects.filter(pk=int(text[:18])).first())):
            return text
        with suppress(ValidationError):
            if parse(norm.name).key == norm.key:
                return norm.name
        return norm.urn


class SubscriptionForm(SharedForm, forms.ModelForm):  # type: ignore[type-arg]
    """One list offers the user's own e-mail, the feed and each shared channel."""

    actor: User
    by_line = ("keywords", *Subscription.ACT_FILTERS)

    receive = forms.ChoiceField(label=_("Receber por"), widget=UnfoldAdminSelectWidget)
    norm = NormField(
        label=_("Norma"),
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("Ex.: LGPD; Lei 8.078/1990; uma URN. Avisa dos atos que a alteram, em qualquer fonte."),
    )
    articles = AddressesField(
        "; ",
        label=_("Artigos e itens"),
        widget=UnfoldAdminTextInputWidget,
        help_text=_("Separados por ponto e vírgula. Ex.: 300-A; art. 37, XVI; ADCT 76; 12.11.2.1; Anexo II."),
    )
    keywords = TermsField(
        "\n",
        label=_("Palavras e expressões"),
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 4}),
        help_text=_(
            "Uma por linha; basta uma delas no texto que mudou. Acentos e maiúsculas não contam. "
            "Para acompanhar uma proposição, escreva o número dela, como PL 8/2025."
        ),
    )

    query = forms.CharField(
        label=_("Pesquisa"),
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text=_(
            "Avisa quando o texto que mudou tem tudo o que a pesquisa pede. "
            'Ex.: (multa OU advertência) "dados pessoais" -edital'
        ),
    )

    bodies = _names_field("bodies", _("Um por linha, como no DOU: Agência Nacional de Energia Elétrica."))
    excluded_bodies = _names_field("excluded_bodies")
    sections = _names_field("sections", _("Uma por linha: do1, do2, do3 (com as extras); do1e, do2e, do3e; extra."))
    excluded_sections = _names_field("excluded_sections")
    kinds = _names_field("kinds", _("Um por linha: Resolução, Portaria."))
    excluded_kinds = _names_field("excluded_kinds")

    def __init__(self, data: Any = None, _files: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not self.instance.pk:
            self.instance.owner = self.actor
            self.instance.via = subscriptions.default_via(self.actor, has_channel=False)
        email = (self.actor if self.instance.channel_id else self.instance.owner).email or _("sua conta não tem")
        choices = [(Via.EMAIL.value, f"{_('E-mail')} ({email})"), (Via.FEED.value, Via.FEED.label)]
        if self.actor.has_perm(MANAGE):
            channels = Channel.objects.order_by(folded("name"))
            choices += [(str(channel.pk), f"{_('Canal')}: {channel}") for channel in channels]
        self.fields["receive"].choices = choices  # type: ignore[attr-defined]
        self.initial.setdefault("receive", self.instance.channel_id or self.instance.via)
        self.initial["norm"] = NormField.spelling_of(self.initial.get("norm"))
        self.fields["reminders"].help_text = _(
            "Uma semana antes. Só vale com um contexto, uma fonte, um documento ou uma norma. "
            "Um webhook começa sem lembretes: marque esta opção depois de salvar."
        )
        self.bind_edits(data)

    def clean_receive(self) -> str:
        chosen: str = self.cleaned_data["receive"]
        self.instance.via, self.instance.channel_id = (Via.CHANNEL, int(chosen)) if chosen.isdigit() else (chosen, None)
        return chosen

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_valid():
            subscriptions.opt_in_to_reminders(self.instance, is_asked="reminders" in self.changed_data)
            try:
                subscriptions.check_subscription(self.instance, self.actor)
            except ValidationError as error:
                for name, errors in error.message_dict.items():
                    self.add_error(name if name in self.fields else "receive", errors)


@admin.register(Subscription)
class SubscriptionAdmin(WithButtons, SharedFormAdmin):  # type: ignore[misc]
    """Its query string fills in the add page: `?connection=`, `?document=`, `?norm=`, `?articles=`, `?query=`…"""

    form = SubscriptionForm
    fieldsets = [
        (
            None,
            {
                "fields": [
                    "receive",
                    "frequency",
                    "changes",
                    "minor",
                    "bills",
                    "impact",
                    "reminders",
                    "incidents",
                    "enabled",
                ]
            },
        ),
        (
            _("Filtros (em branco, tudo)"),
            {"fields": ["context", "connection", "document", "norm", "articles", "keywords", "query"]},
        ),
        (
            _("Atos do Diário Oficial da União"),
            {"fields": list(Subscription.ACT_FILTERS)},
        ),
        (_("Clipping (com a frequência “Clipping”)"), {"fields": list(Subscription.CLIPPING_OPTIONS)}),
    ]
    autocomplete_fields = ["context", "connection", "document"]
    list_display = ["subject", "destination", "frequency", "situation"]
    list_filter = ["via", "enabled"]
    list_select_related = RELATED
    buttons = ("issue_feed", "revoke_feed")
    change_form_outer_before_template = "alerts/feed_panel.html"  # type: ignore[assignment]
    change_form_after_template = "alerts/preview_panel.html"  # type: ignore[assignment]

    def get_urls(self) -> list[URLPattern]:
        view = admin_page()(require_POST(self.preview))
        return [path("preview/", view, name="alerts_subscription_preview"), *super().get_urls()]

    def preview(self, request: HttpRequest) -> HttpResponse:
        """A piece of the form's page, for the values that it holds now."""
        form = self.get_form(request)(request.POST)
        context: dict[str, Any] = {"errors": [error for errors in form.errors.values() for error in errors]}
        try:
            context["preview"] = form.is_valid() and preview(form.instance)
        except ValidationError as error:
            context["errors"] = error.messages
        return render(request, "alerts/preview.html", context)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Subscription]:
        return subscriptions.subscriptions_of(user_of(request))

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)  # a new class each time
        form.actor = user_of(request)
        return form

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    has_change_permission = has_delete_permission = has_add_permission

    @admin.display(description=_("acompanha"))
    def subject(self, subscription: Subscription) -> str:
        return str(subscription)

    @admin.display(description=_("destino"))
    def destination(self, subscription: Subscription) -> str:
        way = _("E-mail") if subscription.via == Via.EMAIL else _("Feed")
        return str(subscription.channel or f"{way} · {subscription.owner}")

    @admin.display(description=_("situação"), ordering="enabled")
    def situation(self, subscription: Subscription) -> str:
        if not subscription.enabled:
            return badge(_("Pausada"))
        if problems := Problems().of(subscription):
            text = " ".join(problem.message for problem in problems)
            return format_html('{}<br><span class="dt-muted">{}</span>', badge(_("Com problema"), "bad"), text)
        return badge(_("Ativa"), "good")

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if original := context.get("original"):  # a form with errors has already changed it in memory
            context["problems"] = Problems().of(Subscription.objects.get(pk=original.pk))
            context["seen"] = self.state_of(original)
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        subscriptions.save_subscription(obj, user_of(request))
        for problem in Problems().of(obj) if obj.enabled and "_continue" not in request.POST else ():
            messages.warning(request, problem.message)

    def response_add(self, request: HttpRequest, obj: Subscription, post_url_continue: str | None = None) -> Any:
        if obj.feed_key:  # its address is on its page
            return redirect("admin:alerts_subscription_change", obj.pk)
        return super().response_add(request, obj, post_url_continue)

    def delete_model(self, request: HttpRequest, obj: Subscription) -> None:
        subscriptions.delete_subscription(obj, user_of(request))

    def state_of(self, instance: Subscription) -> str:
        return instance.feed_url

    def issue_feed(self, request: HttpRequest, subscription: Subscription) -> None:
        subscriptions.set_feed(subscription, user_of(request), enabled=True)
        messages.success(request, _("O feed tem um endereço novo."))

    def revoke_feed(self, request: HttpRequest, subscription: Subscription) -> None:
        subscriptions.set_feed(subscription, user_of(request), enabled=False)
        messages.success(request, _("O endereço do feed deixou de valer."))
