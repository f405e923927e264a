from django.urls import path

from monitor.api.base import PREFIX, routes
from monitor.reports import admin, api

urlpatterns = [
    path("admin/report/", admin.on_screen, name="report"),
    path("admin/report/coverage/", admin.coverage, name="report-coverage"),
    path("admin/report/print/", admin.printable, name="report-print"),
    path("admin/report/spreadsheet/", admin.sheet, name="report-sheet"),
    path("admin/report/schedules/", admin.by_email, name="report-schedules"),
    path("admin/report/schedules/<int:pk>/cancel/", admin.cancel, name="report-schedules-cancel"),
    path(f"{PREFIX}report/", api.ReportView.as_view(), name="api-report"),
    routes({"report": api.ReportListsViewSet, "report-schedules": api.ReportScheduleViewSet}),
]
