from django.urls import re_path

from monitor.health.api import MetricsView, healthz

urlpatterns = [
    re_path("^healthz/?$", healthz, name="healthz"),
    re_path("^metrics/?$", MetricsView.as_view(), name="metrics"),
]
