from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from monitor.api.audit import AuditEventViewSet
from monitor.api.base import PREFIX, routes
from monitor.api.changes import ChangeViewSet
from monitor.api.connections import ConnectionViewSet, ContextViewSet
from monitor.api.documents import DocumentViewSet, VersionViewSet
from monitor.api.links import LinkViewSet
from monitor.api.meta import RootView, UnknownView
from monitor.api.regions import RegionRuleViewSet
from monitor.api.runs import ReconciliationViewSet, SyncViewSet

urlpatterns = [
    routes(
        {
            "contexts": ContextViewSet,
            "connections": ConnectionViewSet,
            "syncs": SyncViewSet,
            "reconciliations": ReconciliationViewSet,
            "documents": DocumentViewSet,
            "versions": VersionViewSet,
            "changes": ChangeViewSet,
            "region-rules": RegionRuleViewSet,
            "audit-events": AuditEventViewSet,
        }
    ),
    routes({"connections": LinkViewSet}),
    path("", include("monitor.web.urls")),
    path(PREFIX, RootView.as_view(), name="api-root"),
    path(f"{PREFIX}schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    # The split view keeps its script out of the page, as the content security policy demands.
    path(f"{PREFIX}docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    re_path(f"^{PREFIX}", UnknownView.as_view(), name="api-unknown"),
]
