from django.urls import URLPattern, URLResolver, include, path

from monitor.api.base import PREFIX, routes
from monitor.research import admin, api

urlpatterns: list[URLPattern | URLResolver] = [
    path(f"{PREFIX}search/", api.SearchViewSet.as_view({"get": "search"}), name="api-search"),
    routes({"documents": api.DocumentHistoryViewSet}),
    path("admin/research/", admin.search, name="research-search"),
    path("admin/search/", admin.search),  # replaces the theme's search, which finds only model names
    path("admin/research/documents/<int:pk>/text/", admin.text, name="research-text"),
    path("admin/research/documents/<int:pk>/compare/", admin.compare, name="research-compare"),
    path("admin/research/documents/<int:pk>/article/", admin.article, name="research-article"),
    path("", include("monitor.research.passages.urls")),
]
