from monitor.api.base import routes
from monitor.sources.api.connections import ConnectionViewSet
from monitor.sources.api.contexts import ContextViewSet
from monitor.sources.api.links import LinkViewSet
from monitor.sources.api.regions import RegionRuleViewSet
from monitor.sources.api.runs import ReconciliationViewSet, SyncViewSet

urlpatterns = [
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
