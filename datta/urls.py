from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

admin.autodiscover()  # only now, so that a command that shows no page starts sooner

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("monitor.alerts.urls")),
    path("", include("monitor.congress.urls")),
    path("", include("monitor.research.urls")),
    path("", include("monitor.proof.urls")),
    path("", include("monitor.transfer.urls")),
    path("", include("monitor.api.urls")),
    path("admin/", admin.site.urls),
]
