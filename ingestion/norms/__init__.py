"""Norms: identity, citations, amendments and dates of effect, read from stored provisions. Plain Python, no Django.

`analyse` is the pass; store NORMS_VERSION with what it gives. docs/norms.md describes the rest.
"""

from ingestion.norms.agreement import Agreement, Verdict, check
from ingestion.norms.amendment import Amendment, AmendmentKind
from ingestion.norms.analysis import NORMS_VERSION, Analysis, analyse
from ingestion.norms.citations import Citation
from ingestion.norms.consolidation import Projection, consolidate
from ingestion.norms.effect import Effect, Stage
from ingestion.norms.identity import Hints, Identity
from ingestion.norms.mentions import parse_norm
from ingestion.norms.norm import Norm, norm_key
from ingestion.norms.popular_names import POPULAR_NAMES
from ingestion.norms.summary import norms_amended_by, summarise

__all__ = [
    "NORMS_VERSION",
    "POPULAR_NAMES",
    "Agreement",
    "Amendment",
    "AmendmentKind",
    "Analysis",
    "Citation",
    "Effect",
    "Hints",
    "Identity",
    "Norm",
    "Projection",
    "Stage",
    "Verdict",
    "analyse",
    "check",
    "consolidate",
    "norm_key",
    "norms_amended_by",
    "parse_norm",
    "summarise",
]
