"""The audit log. Admins read all of it; the others, what concerns a source."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from audit.models import AuditEvent
from ingestion.models import Source
from monitor.admin.audit_links import named
from monitor.admin.audit_wording import ACTIONS, action_of, edits_of, facts_of, gist_of
from monitor.api.filters import MomentField
from monitor.ui.base import page, user_of
from monitor.ui.detail import DetailAdmin
from monitor.ui.filters import ChoiceFilter, source_filter
from monitor.ui.templatetags.screens import moment, titled


class ActionFilter(ChoiceFilter):
    title = _("ação")
    parameter_name = "action"
    options = {"": (_("Todas"), Q()), **{action: (label, Q(action=action)) for action, label in ACTIONS.items()}}


class PeriodForm(forms.Form):
    since = MomentField(label=_("De"), required=False, end_of_day=False)
    until = MomentField(label=_("Até"), required=False, end_of_day=True)

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        for field in self.fields.values():
            field.widget.attrs["placeholder"] = _("dd/mm/aaaa")

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", _("O fim vem antes do início."))


class PeriodFilter(admin.ListFilter):
    """The list's own template draws its form."""

    title = _("período")

    def __init__(self, request: HttpRequest, params: dict[str, Any], *args: Any) -> None:
        super().__init__(request, params, *args)
        for name in self.expected_parameters():
            params.pop(name, None)

    def expected_parameters(self) -> list[Any]:
        return list(PeriodForm.base_fields)

    def has_output(self) -> bool:
        return True

    def choices(self, changelist: Any) -> Iterator[Any]:
        return iter(())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (form := PeriodForm(request.GET)).is_valid():
            return queryset.none()
        bounds = {"occurred_at__gte": form.cleaned_data["since"], "occurred_at__lte": form.cleaned_data["until"]}
        return queryset.filter(**{lookup: bound for lookup, bound in bounds.items() if bound})


@admin.register(AuditEvent)
class AuditEventAdmin(DetailAdmin):
    list_display = ("what", "when", "who", "source")
    list_filter = (source_filter("source_id"), ActionFilter, PeriodFilter)
    search_fields = ("actor",)
    search_help_text = _("Buscar por autor")
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        events = AuditEvent.objects.annotate(source_name=Source.objects.filter(pk=OuterRef("source_id")).values("name"))
        return events if user_of(request).is_superuser else events.exclude(source_id=None)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        context: Any = {"period": PeriodForm(request.GET)}
        return super().changelist_view(request, context)

    def detail(self, request: HttpRequest, instance: AuditEvent) -> HttpResponse:
        context = {
            "event": instance,
            "actor": named(request, "actor", instance.actor) or self.who(instance),
            "edits": edits_of(request, instance),
            "facts": list(facts_of(request, instance.details)),
        }
        return page(request, "datta/audit_event.html", str(action_of(instance)), context)

    @admin.display(description=_("ação"))
    def what(self, event: AuditEvent) -> str:
        return titled(action_of(event), gist_of(event))

    @admin.display(description=_("quando"))
    def when(self, event: AuditEvent) -> str:
        return moment(event.occurred_at, "d/m/Y H:i:s")

    @admin.display(description=_("autor"))
    def who(self, event: AuditEvent) -> str:
        return event.actor or "DATTA"

    @admin.display(description=_("fonte"))
    def source(self, event: Any) -> str:
        if not event.source_name:
            return "—"
        address = reverse("admin:monitor_connection_change", args=[event.source_id])
        return format_html('<a class="dt-link" href="{}">{}</a>', address, titled(event.source_name))
