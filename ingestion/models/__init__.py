from ingestion.models.changes import Change
from ingestion.models.documents import Document, Original, Snapshot, Version
from ingestion.models.sources import Context, Source

__all__ = ["Change", "Context", "Document", "Original", "Snapshot", "Source", "Version"]
