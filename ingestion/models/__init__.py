from ingestion.models.changes import Change, Note, ToldDifference
from ingestion.models.documents import Document, Original, Snapshot, Version
from ingestion.models.minor import AsideState, RegionRule, SharedChange
from ingestion.models.sources import Context, Source

__all__ = [
    "AsideState",
    "Change",
    "Context",
    "Document",
    "Note",
    "Original",
    "RegionRule",
    "SharedChange",
    "Snapshot",
    "Source",
    "ToldDifference",
    "Version",
]
