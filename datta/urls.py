from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

admin.autodiscover()  # only now, so that a command that shows no page starts sooner

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("monitor.health.urls")),
    path("", include("monitor.reports.urls")),
    path("", include("monitor.alerts.urls")),
    path("", include("monitor.proof.urls")),
    path("", include("monitor.research.urls")),
    path("", include("monitor.legislative.urls")),
    path("", include("monitor.norms.urls")),
    path("", include("monitor.documents.urls")),
    path("", include("monitor.importing.urls")),  # first, or "import" would be taken for a connection's id
    path("", include("monitor.triage.urls")),
    path("", include("monitor.sources.urls")),
    path("", include("monitor.accounts.urls")),
    path("", include("monitor.admin.urls")),  # last, since it answers for every other address of the API
    path("admin/", admin.site.urls),
]
