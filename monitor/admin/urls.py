from importlib import import_module

from django.urls import path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from monitor.admin.api import AuditEventViewSet
from monitor.admin.api_root import RootView, UnknownView
from monitor.admin.second_factor import own_second_factor
from monitor.api.base import PREFIX, routes

# In this order: Django's own screen for users must be gone before ours is registered.
for screens in ("hidden", "audit_log", "users"):
    import_module(f"monitor.admin.{screens}")

urlpatterns = [
    path("admin/second-factor/", own_second_factor, name="second-factor"),
    routes({"audit-events": AuditEventViewSet}),
    path(PREFIX, RootView.as_view(), name="api-root"),
    path(f"{PREFIX}schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    # The split view keeps its script out of the page, as the content security policy demands.
    path(f"{PREFIX}docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    re_path(f"^{PREFIX}", UnknownView.as_view(), name="api-unknown"),
]
