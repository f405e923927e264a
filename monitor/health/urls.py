from django.urls import re_path

from monitor.health.api import MetricsView
from monitor.health.service import healthz

urlpatterns = [
    re_path("^healthz/?$", healthz, name="healthz"),
    re_path("^metrics/?$", MetricsView.as_view(), name="metrics"),
]
