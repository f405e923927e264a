"""The tables of the `norms` app. They are here because features below it show norms too."""

from monitor.models.norms.amendments import Amendment, AmendmentState, Bill, Comparison
from monitor.models.norms.citations import Citation, CitingDocument
from monitor.models.norms.identities import DocumentNorm, Norm, PopularName
from monitor.models.norms.queue import AnalysisClaim, PendingAnalysis

__all__ = [
    "Amendment",
    "AmendmentState",
    "AnalysisClaim",
    "Bill",
    "Citation",
    "CitingDocument",
    "Comparison",
    "DocumentNorm",
    "Norm",
    "PendingAnalysis",
    "PopularName",
]
