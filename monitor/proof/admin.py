"""The report's pages."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET

from monitor.accounts.roles import VIEW
from monitor.models import Connection
from monitor.proof.evidence import package_response
from monitor.proof.service import Report, report_for
from monitor.proof.spreadsheet import report_csv
from monitor.proof.standalone_html import SECTIONS, report_html
from monitor.ui.base import admin_page, page, paginate, user_of
from monitor.ui.detail import admin_url
from monitor.ui.forms import errors_shown_in

ROWS_PER_PAGE = 10
CHECKS_PER_PAGE = 25


class PeriodForm(forms.Form):
    start = forms.CharField(label=_("De"), required=False, widget=forms.TextInput({"type": "date"}))
    end = forms.CharField(label=_("Até"), required=False, widget=forms.TextInput({"type": "date"}))


def _with_report(respond: Callable[[HttpRequest, Report], HttpResponseBase]) -> Callable[..., Any]:
    @admin_page(VIEW)
    @require_GET
    def view(request: HttpRequest, pk: int) -> HttpResponseBase:
        source = get_object_or_404(Connection.objects.select_related("monitoring", "context"), pk=pk)
        form = PeriodForm(request.GET)
        if form.is_valid():
            with errors_shown_in(form):
                report = report_for(source, **form.cleaned_data)
                return respond(request, report)
        return _page(request, source, {"form": form}, status=400)

    return view


@_with_report
def coverage(request: HttpRequest, report: Report) -> HttpResponseBase:
    unverified = "unverified" in request.GET
    lists = {name: getattr(report, name) for name in SECTIONS} | ({"checks": report.unverified} if unverified else {})
    sections = [
        {
            "name": name,
            "title": title,
            "template": f"proof/sections/{name}.html",
            "rows": paginate(request, lists[name], CHECKS_PER_PAGE if name == "checks" else ROWS_PER_PAGE, name),
        }
        for name, title in SECTIONS.items()
    ]
    period = urlencode({name: request.GET.get(name, "") for name in PeriodForm.base_fields})
    context = {"report": report, "sections": sections, "period": period, "unverified": unverified}
    return _page(request, report.connection, context | {"form": PeriodForm(request.GET), "on_screen": True})


@_with_report
def printable(request: HttpRequest, report: Report) -> HttpResponseBase:
    return StreamingHttpResponse(report_html(report, packaged=False), content_type="text/html; charset=utf-8")


@_with_report
def spreadsheet(request: HttpRequest, report: Report) -> HttpResponseBase:
    return report_csv(report)


@_with_report
def evidence(request: HttpRequest, report: Report) -> HttpResponseBase:
    return package_response(report, user_of(request))


def _page(request: HttpRequest, source: Connection, context: dict[str, Any], status: int = 200) -> HttpResponseBase:
    crumbs = [(source.name, admin_url(source))]
    title = _("Relatório de cobertura")
    return page(request, "proof/coverage.html", title, context | {"source": source}, crumbs=crumbs, status=status)
