from django.urls import URLPattern, URLResolver, path

from monitor.api.base import PREFIX, routes
from monitor.research.passages import admin, api

urlpatterns: list[URLPattern | URLResolver] = [
    path(f"{PREFIX}passages/feed/", api.PassageFeedViewSet.as_view({"get": "feed"}), name="api-passages-feed"),
    routes({"documents": api.DocumentProvisionViewSet, "contexts": api.ContextPassagesViewSet}),
    path("admin/research/contexts/<int:pk>/passages/", admin.export, name="research-export"),
]
