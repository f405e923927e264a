"""The structure of a document: which provision each paragraph belongs to."""

from ingestion.reading.structure.address import Address, address_of
from ingestion.reading.structure.parser import parse_structure
from ingestion.reading.structure.passages import Passage, article_path, passages
from ingestion.reading.structure.typed_address import AddressError, address_or_none, parse_address, split_addresses


def normalise_article(text: str) -> str | None:
    """The stored spelling of what a person typed, if it is an address."""
    return str(address) if (address := address_or_none(text)) else None


__all__ = [
    "Address",
    "AddressError",
    "Passage",
    "address_of",
    "address_or_none",
    "article_path",
    "normalise_article",
    "parse_address",
    "parse_structure",
    "passages",
    "split_addresses",
]
