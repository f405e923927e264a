"""What changed between two readings of a document."""

from ingestion.diff.comparison import compare
from ingestion.diff.model import AsideChange, Difference, Kind, LinkChange, ProvisionChange
from ingestion.diff.words import Segment, redline

__all__ = ["AsideChange", "Difference", "Kind", "LinkChange", "ProvisionChange", "Segment", "compare", "redline"]
