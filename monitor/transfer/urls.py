from django.urls import path

from monitor.api.base import PREFIX
from monitor.transfer import api, views

urlpatterns = [
    path("admin/import/", views.import_page, name="transfer-import"),
    path("admin/export/", views.export, name="transfer-export"),
    path(f"{PREFIX}connections/import/", api.ImportView.as_view(), name="api-connections-import"),
    path(f"{PREFIX}connections/export/", api.ExportView.as_view(), name="api-connections-export"),
]
