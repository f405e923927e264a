"""Sistema › Conexões."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from monitor.accounts.role_checks import require
from monitor.accounts.roles import MANAGE, RUN, VIEW
from monitor.models import Connection
from monitor.sources.admin import links, registering, source_page
from monitor.sources.admin.condition import Health, schedule_badge, with_health
from monitor.ui.base import ManagedAdmin, admin_page
from monitor.ui.detail import DetailAdmin
from monitor.ui.filters import ChoiceFilter
from monitor.ui.templatetags.screens import moment, titled


class HealthFilter(ChoiceFilter):
    title = _("saúde")
    parameter_name = "health"
    options = {
        "": (_("Todas"), Q()),
        "bad": (_("Pedem atenção"), Q(health__lt=Health.UNCHECKED)),
        **{state.name.lower(): (state.label, Q(health=state)) for state in Health if state != Health.ARCHIVED},
    }


class ScheduleFilter(ChoiceFilter):
    title = _("agenda")
    parameter_name = "schedule"
    options = {
        "": (_("Todas"), Q()),
        "on": (_("Monitorada"), Q(monitoring__enabled=True, archived_at=None)),
        "off": (_("Sem agenda"), Q(monitoring__enabled=False) | Q(archived_at__isnull=False)),
    }


class ArchiveFilter(ChoiceFilter):
    title = _("arquivadas")
    parameter_name = "archived"
    options = {
        "": (_("Ocultar"), Q(archived_at=None)),
        "too": (_("Incluir"), Q()),
        "only": (_("Só elas"), Q(archived_at__isnull=False)),
    }


@admin.register(Connection)
class ConnectionAdmin(DetailAdmin, ManagedAdmin):  # type: ignore[misc]
    add_label = _("Adicionar fonte")
    change_list_template = "sources/list.html"
    list_display = ("source", "condition", "schedule", "context", "last_check", "next_check")
    list_filter = (HealthFilter, ScheduleFilter, "context", "strategy", ArchiveFilter)
    search_fields = ("name", "url")
    search_help_text = _("Buscar por nome ou URL")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Connection]:
        return with_health(Connection.objects.select_related("context", "monitoring"))

    def routes(self) -> list[URLPattern]:
        return [
            path("add/<slug:slug>/", admin_page(MANAGE)(registering.add_preset), name="monitor_connection_preset"),
            self.route("edit", registering.add_or_edit, MANAGE, "GET", "POST"),
            self.route("monitoring", source_page.save_monitoring, MANAGE),
            self.route("upcoming", source_page.try_schedule, MANAGE),
            self.route("reconciliation", source_page.save_reconciliation, MANAGE),
            self.route("archive", source_page.archive, MANAGE),
            self.route("unarchive", source_page.unarchive, MANAGE),
            self.route("undo-region", source_page.undo_rule, MANAGE),
            self.route("links", links.show, VIEW, "GET"),
            self.route("waive", links.waive_links, MANAGE),
            self.route("block-page", links.download_block_page, VIEW, "GET"),
            self.route("sync", source_page.check_now, RUN),
            self.route("reconcile", source_page.reconcile_now, RUN),
        ]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        require(request, MANAGE)
        return registering.add_or_edit(request)

    def detail(self, request: HttpRequest, instance: Connection) -> HttpResponse:
        return source_page.show(request, instance)

    @admin.display(description=_("fonte"), ordering="name")
    def source(self, connection: Connection) -> str:
        return titled(connection.name, connection.url)

    @admin.display(description=_("saúde"), ordering="health")
    def condition(self, connection: Any) -> str:
        return Health(connection.health).badge

    @admin.display(description=_("agenda"), ordering="monitoring__enabled")
    def schedule(self, connection: Connection) -> str:
        return schedule_badge(connection)

    @admin.display(description=_("última verificação"), ordering="monitoring__last_check_at")
    def last_check(self, connection: Connection) -> str:
        return moment(connection.monitoring.last_check_at)

    @admin.display(description=_("próxima verificação"), ordering="monitoring__next_check_at")
    def next_check(self, connection: Connection) -> str:
        return moment(connection.monitoring.next_check_at)
