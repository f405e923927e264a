"""The structure of a document: which provision each paragraph belongs to."""

from ingestion.reading.structure.labels import normalise_article
from ingestion.reading.structure.parser import parse_structure
from ingestion.reading.structure.passages import Passage, article_path, passages

__all__ = ["Passage", "article_path", "normalise_article", "parse_structure", "passages"]
