"""What the index holds for a passage."""

from ingestion.reading.structure import Passage, address_of
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.words import address_term, fold, source_term, title_term


def terms_of(passage: Passage, title: str, source_id: int) -> str:
    """`title` is the document's on its first passage, and empty on the others."""
    marks = [source_term(source_id), *map(title_term, fold(title).split())] if title else [source_term(source_id)]
    return " ".join(filter(None, [*marks, address_term(address_of(without_repeat(passage.path))), fold(passage.text)]))
