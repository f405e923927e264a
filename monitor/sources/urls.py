from django.urls import path

from monitor.api.base import PREFIX, routes
from monitor.sources.admin import importing
from monitor.sources.api.connections import ConnectionViewSet, ContextViewSet
from monitor.sources.api.importing import ExportView, ImportView
from monitor.sources.api.links import LinkViewSet
from monitor.sources.api.regions import RegionRuleViewSet
from monitor.sources.api.runs import ReconciliationViewSet, SyncViewSet

urlpatterns = [
    path("admin/import/", importing.import_page, name="transfer-import"),
    path("admin/export/", importing.export, name="transfer-export"),
    path(f"{PREFIX}connections/import/", ImportView.as_view(), name="api-connections-import"),
    path(f"{PREFIX}connections/export/", ExportView.as_view(), name="api-connections-export"),
    routes(
        {
            "contexts": ContextViewSet,
            "connections": ConnectionViewSet,
            "syncs": SyncViewSet,
            "reconciliations": ReconciliationViewSet,
            "region-rules": RegionRuleViewSet,
        }
    ),
    routes({"connections": LinkViewSet}),
]
