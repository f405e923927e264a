"""Syncs and reconciliations: their lists, and each one's report."""

from typing import NamedTuple

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.translation import gettext_lazy as _

from monitor.accounts.roles import RUN
from monitor.common.dates import local_time
from monitor.engine.runs.starting import cancel
from monitor.models import Outcome, Reconciliation, Run, Sync
from monitor.sources.api.runs import with_urls
from monitor.ui.base import page, paginate, user_of
from monitor.ui.change_lists import listed_changes
from monitor.ui.detail import DetailAdmin, admin_url
from monitor.ui.filters import ChoiceFilter, source_filter
from monitor.ui.forms import outcome_shown
from monitor.ui.templatetags.screens import badge, moment, titled

Status = Run.Status


class Progress(NamedTuple):
    run: Run
    done: int
    total: int  # so far: it grows as pages reveal links
    url: str
    cancel_url: str


def admin_url_of_run(run: Run, view: str = "change") -> str:
    return reverse(f"admin:monitor_{run.kind.lower()}_{view}", args=[run.pk])


def progress_of(run: Run | None) -> Progress | None:
    if not (run and run.is_running):
        return None
    done = run.checks.count()
    return Progress(run, done, done + run.jobs.count(), admin_url_of_run(run), admin_url_of_run(run, "cancel"))


def status_filter(*statuses: Run.Status) -> type[ChoiceFilter]:
    class StatusFilter(ChoiceFilter):
        title = _("situação")
        parameter_name = "status"
        options = {"": (_("Todas"), Q()), **{status.value: (status.label, Q(status=status)) for status in statuses}}

    return StatusFilter


class RunAdmin(DetailAdmin):
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        runs: QuerySet[Run] = super().get_queryset(request)
        return runs.select_related("connection", "triggered_by").defer("state")

    def routes(self) -> list[URLPattern]:
        return [self.route("cancel", self.stop, RUN)]

    def detail(self, request: HttpRequest, instance: Run) -> HttpResponse:
        run, chosen = instance, request.GET.get("outcome", "")
        counts = dict(run.checks.order_by().values_list("outcome").annotate(n=Count("*")))
        checks = with_urls(run.checks.order_by("pk"))
        context = {
            "run": run,
            "address": admin_url_of_run(run),
            "progress": progress_of(run),
            "outcomes": [(outcome, counts[outcome]) for outcome in Outcome if outcome in counts],
            "checked": sum(counts.values()),
            "chosen": chosen if chosen in counts else "",
            "checks": paginate(request, checks.filter(outcome=chosen) if chosen in counts else checks, 50),
            "changes": paginate(request, listed_changes().filter(detection__run=run), 10, "changes"),
            "findings": paginate(request, run.findings.order_by("pk"), 50, "findings"),
        }
        name = _("Reconciliação de %(time)s") if run.is_reconciliation else _("Verificação de %(time)s")
        title = name % {"time": local_time(run.started_at)}
        return page(request, "sources/run.html", title, context, crumbs=[(run.connection, admin_url(run.connection))])

    def stop(self, request: HttpRequest, run: Run) -> HttpResponse:
        with outcome_shown(request, _("Cancelada. O que já tinha sido guardado continua guardado.")):
            cancel(run, user_of(request))
        return redirect(admin_url(run.connection))

    @admin.display(description=_("fonte"))
    def source(self, run: Run) -> str:
        return titled(run.connection.name, run.error.partition("\n")[0])

    @admin.display(description=_("início"))
    def start(self, run: Run) -> str:
        return moment(run.started_at)

    @admin.display(description=_("situação"))
    def result(self, run: Run) -> str:
        return badge(run.get_status_display(), run.status)

    @admin.display(description=_("gatilho"))
    def cause(self, run: Run) -> str:
        return " · ".join(map(str, filter(None, (run.get_trigger_display(), run.triggered_by))))


@admin.register(Sync)
class SyncAdmin(RunAdmin):
    list_display = ("source", "start", "result", "cause", "pages_checked", "documents_new", "documents_changed")
    list_filter = (
        source_filter("connection"),
        status_filter(Status.RUNNING, Status.COMPLETED, Status.NO_CHANGES, Status.PARTIAL, Status.FAILED),
        "trigger",
    )


@admin.register(Reconciliation)
class ReconciliationAdmin(RunAdmin):
    list_display = ("source", "start", "result", "cause", "missing", "extra", "different")
    list_filter = (
        source_filter("connection"),
        status_filter(Status.RUNNING, Status.MATCHED, Status.DRIFTED, Status.FAILED),
        "trigger",
    )
