from monitor.api.base import routes
from monitor.documents.api.changes import ChangeViewSet
from monitor.documents.api.documents import DocumentViewSet, VersionViewSet

urlpatterns = [routes({"documents": DocumentViewSet, "versions": VersionViewSet, "changes": ChangeViewSet})]
