"""The audit log. Admins read all of it; the others, what concerns a source."""

from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from audit.models import AuditEvent
from ingestion.models import Source
from monitor.admin.audit_wording import ACTIONS, action_of, edits_of, facts_of, gist_of
from monitor.admin.base import page, user_of
from monitor.admin.detail import DetailAdmin
from monitor.admin.filters import ChoiceFilter, source_filter
from monitor.templatetags.screens import moment, titled


class ActionFilter(ChoiceFilter):
    title = _("ação")
    parameter_name = "action"
    options = {"": (_("Todas"), Q()), **{action: (label, Q(action=action)) for action, label in ACTIONS.items()}}


@admin.register(AuditEvent)
class AuditEventAdmin(DetailAdmin):
    list_display = ("what", "when", "who", "source")
    list_filter = (source_filter("source_id"), ActionFilter)
    search_fields = ("actor",)
    search_help_text = _("Buscar por autor")
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        events = AuditEvent.objects.annotate(source_name=Source.objects.filter(pk=OuterRef("source_id")).values("name"))
        return events if user_of(request).is_superuser else events.exclude(source_id=None)

    def detail(self, request: HttpRequest, instance: AuditEvent) -> HttpResponse:
        context = {"event": instance, "edits": edits_of(instance), "facts": list(facts_of(instance.details))}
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
        return titled(event.source_name or "—")
