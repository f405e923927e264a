from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from monitor.alerts.admin.buttons import WithButtons
from monitor.alerts.admin.deliveries import status_badge
from monitor.alerts.service.subscriptions import deliveries_of
from monitor.models.alerts import Incident
from monitor.ui.base import page, paginate, user_of
from monitor.ui.templatetags.screens import badge


class OpenFilter(admin.SimpleListFilter):
    title = _("situação")
    parameter_name = "open"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("1", _("Aberto")), ("0", _("Resolvido"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Incident]) -> QuerySet[Incident]:
        return queryset.filter(resolved_at__isnull=self.value() == "1") if self.value() else queryset


@admin.register(Incident)
class IncidentAdmin(WithButtons):
    list_display = ["title", "situation", "opened_at", "resolved_at"]
    list_filter = [OpenFilter, "kind"]
    search_fields = ["title"]

    @admin.display(description=_("situação"), ordering="resolved_at")
    def situation(self, incident: Incident) -> str:
        return badge(_("Resolvido"), "good") if incident.resolved_at else badge(_("Aberto"), "bad")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        incident = self.found(request, object_id)
        deliveries = paginate(request, deliveries_of(user_of(request)).filter(incident=incident))
        context = {
            "incident": incident,
            "status": self.situation(incident),
            "deliveries": deliveries,
            "rows": [(delivery, status_badge(delivery)) for delivery in deliveries],
        }
        return page(request, "alerts/incident.html", incident.title, context)
