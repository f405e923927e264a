"""The structure of a document: which provision each paragraph belongs to."""

from ingestion.reading.structure.address import Address, address_of
from ingestion.reading.structure.parser import parse_structure
from ingestion.reading.structure.passages import Passage, article_path, passages
from ingestion.reading.structure.revoked_norms import revocation_of
from ingestion.reading.structure.revoked_provisions import is_revoked, label_revoked
from ingestion.reading.structure.typed_address import AddressError, address_or_none, parse_address, split_addresses

__all__ = [
    "Address",
    "AddressError",
    "Passage",
    "address_of",
    "address_or_none",
    "article_path",
    "is_revoked",
    "label_revoked",
    "parse_address",
    "parse_structure",
    "passages",
    "revocation_of",
    "split_addresses",
]
