from django.urls import path

from monitor.triage import admin

urlpatterns = [
    path("admin/inbox/", admin.to_review, name="triage-inbox"),
    path("admin/inbox/day/", admin.one_day, name="triage-day"),
    path("admin/inbox/triage/", admin.triage_ticked, name="triage-many"),
    path("admin/work/", admin.my_work, name="triage-mine"),
    path("admin/work/team/", admin.team_work, name="triage-team"),
]
