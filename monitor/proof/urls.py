from django.urls import path

from monitor.api.base import routes
from monitor.proof import views
from monitor.proof.api import ProofViewSet

urlpatterns = [
    path("admin/coverage/<int:pk>/", views.coverage, name="proof-coverage"),
    path("admin/coverage/<int:pk>/print/", views.printable, name="proof-print"),
    path("admin/coverage/<int:pk>/csv/", views.spreadsheet, name="proof-csv"),
    path("admin/coverage/<int:pk>/evidence/", views.evidence, name="proof-evidence"),
    routes({"connections": ProofViewSet}),
]
