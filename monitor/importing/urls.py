from django.urls import path

from monitor.api.base import PREFIX
from monitor.importing import admin
from monitor.importing.api import ExportView, ImportView

urlpatterns = [
    path("admin/import/", admin.import_page, name="transfer-import"),
    path("admin/export/", admin.export, name="transfer-export"),
    path(f"{PREFIX}connections/import/", ImportView.as_view(), name="api-connections-import"),
    path(f"{PREFIX}connections/export/", ExportView.as_view(), name="api-connections-export"),
]
