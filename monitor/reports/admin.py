"""The report's pages, and those of its schedules."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from ingestion.models import Context
from monitor.accounts.roles import MANAGE, VIEW
from monitor.reports import schedules
from monitor.reports.models import ReportSchedule
from monitor.reports.service import DAYS_AHEAD, Report, query_for, report_for
from monitor.reports.spreadsheet import workbook_response
from monitor.reports.wording import figures_of
from monitor.triage import assignees
from monitor.ui.base import admin_page, page, paginate, user_of
from monitor.ui.forms import errors_shown_in

ROWS = 25
MOST_PRINTED = 2000  # rows of each list
MOST_SOURCES_AT_ONCE = 200  # with more, the page comes first and their coverage follows


def _contexts_field() -> forms.Field:
    unknown = {"invalid_choice": _("Este contexto não existe.")}
    return forms.ModelMultipleChoiceField(
        Context.objects.all(),
        label=_("Contextos"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Sem nenhum marcado, entram todos."),
        error_messages=unknown,
    )


class ReportForm(forms.Form):
    start = forms.DateField(label=_("De"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    end = forms.DateField(label=_("Até"), required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    context = _contexts_field()


class ScheduleForm(forms.Form):
    recipient = forms.ModelMultipleChoiceField(
        User.objects.none(), label=_("Destinatários"), widget=forms.CheckboxSelectMultiple
    )
    frequency = forms.ChoiceField(label=_("Frequência"), choices=ReportSchedule.Frequency.choices)
    weekday = forms.TypedChoiceField(label=_("Dia da semana"), choices=list(WEEKDAYS.items()), coerce=int)
    contexts = _contexts_field()

    def __init__(self, user: User, posted: Any) -> None:
        super().__init__(posted, initial={"recipient": [user.pk]})
        field: Any = self.fields["recipient"]
        field.queryset = assignees.readers() if user.has_perm(MANAGE) else User.objects.filter(pk=user.pk)


def _with_report(respond: Callable[[HttpRequest, Report], HttpResponseBase]) -> Callable[..., Any]:
    @admin_page(VIEW)
    @require_GET
    def view(request: HttpRequest) -> HttpResponseBase:
        form = ReportForm(request.GET)
        if form.is_valid():
            with errors_shown_in(form):
                return respond(request, report_for(**form.cleaned_data))
        return page(request, "reports/report.html", _("Relatório"), {"form": form}, status=400)

    return view


@_with_report
def on_screen(request: HttpRequest, report: Report) -> HttpResponseBase:
    lists = {name: paginate(request, rows, ROWS, name) for name, rows in _lists(report).items()}
    shown = {"start": report.first_day, "end": report.last_day, "context": report.contexts}
    context = _common(report, lists) | {"form": ReportForm(initial=shown), "periods": _periods(report)}
    if report.sources.count() <= MOST_SOURCES_AT_ONCE:
        context["coverage"] = paginate(request, report.coverage, ROWS, "sources")
    return page(request, "reports/report.html", _("Relatório"), context)


@_with_report
def coverage(request: HttpRequest, report: Report) -> HttpResponseBase:
    context = {"report": report, "coverage": paginate(request, report.coverage, ROWS, "sources")}
    crumbs = [(_("Relatório"), reverse("report"))]
    return page(request, "reports/sources.html", _("Cobertura de %s") % report.period, context, crumbs=crumbs)


@_with_report
def printable(request: HttpRequest, report: Report) -> HttpResponseBase:
    lists = _lists(report) | {"coverage": report.coverage}
    first_pages = {name: paginate(request, rows, MOST_PRINTED, name) for name, rows in lists.items()}
    return render(request, "reports/print.html", _common(report, first_pages) | {"printed": True})


@_with_report
def sheet(request: HttpRequest, report: Report) -> HttpResponseBase:
    return workbook_response(report, user_of(request))


def _lists(report: Report) -> dict[str, Any]:
    return {name: getattr(report, name) for name in ("open_work", "changes", "by_source", "closed_work", "upcoming")}


def _common(report: Report, lists: dict[str, Any]) -> dict[str, Any]:
    unattended = assignees.unattended(lists["open_work"])
    return lists | {"report": report, "figures": figures_of(report), "unattended": unattended, "ahead": DAYS_AHEAD}


def _periods(report: Report) -> list[tuple[object, str]]:
    today = timezone.localdate()
    sunday, month_end = today - timedelta(today.isoweekday()), today - timedelta(today.day)
    spans = {
        _("Últimos 7 dias"): (today - timedelta(6), today),
        _("Semana passada"): (sunday - timedelta(6), sunday),
        _("Mês passado"): (month_end.replace(day=1), month_end),
    }
    return [(label, query_for(start, end, report.contexts)) for label, (start, end) in spans.items()]


@admin_page(VIEW)
@require_http_methods(["GET", "POST"])
def by_email(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = ScheduleForm(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        wanted = form.cleaned_data.copy()
        with errors_shown_in(form), transaction.atomic():
            for recipient in wanted.pop("recipient"):
                schedules.schedule_report(user, recipient, **wanted)
            messages.success(request, _("Envio agendado."))
            return redirect("report-schedules")
    shown = paginate(request, schedules.schedules_of(user), ROWS)
    context = {"form": form, "pages": shown, "rows": [(each, schedules.why_not_sent(each)) for each in shown]}
    return page(request, "reports/schedules.html", _("Relatório por e-mail"), context)


@admin_page(VIEW)
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    schedules.cancel_report(get_object_or_404(schedules.schedules_of(user_of(request)), pk=pk), user_of(request))
    messages.success(request, _("Envio cancelado."))
    return redirect("report-schedules")
