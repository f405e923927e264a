from django.urls import path, re_path
from django.views.i18n import set_language

from monitor.web.health import healthz
from monitor.web.metrics import MetricsView

urlpatterns = [
    re_path("^healthz/?$", healthz, name="healthz"),
    re_path("^metrics/?$", MetricsView.as_view(), name="metrics"),
    path("language/", set_language, name="set_language"),
]
