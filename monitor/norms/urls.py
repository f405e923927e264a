from django.urls import URLPattern, URLResolver

from monitor.api.base import routes
from monitor.norms import api

urlpatterns: list[URLPattern | URLResolver] = [
    routes(
        {
            "norms": api.NormViewSet,
            "amendments": api.AmendmentViewSet,
            "citations": api.CitationViewSet,
            "bills": api.BillViewSet,
            "identities": api.IdentityViewSet,
        }
    ),
]
