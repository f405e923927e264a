from django.urls import path

from monitor.api.base import routes
from monitor.proof import admin
from monitor.proof.api import ProofViewSet

urlpatterns = [
    path("admin/coverage/<int:pk>/", admin.coverage, name="proof-coverage"),
    path("admin/coverage/<int:pk>/print/", admin.printable, name="proof-print"),
    path("admin/coverage/<int:pk>/csv/", admin.spreadsheet, name="proof-csv"),
    path("admin/coverage/<int:pk>/evidence/", admin.evidence, name="proof-evidence"),
    routes({"connections": ProofViewSet}),
]
