"""Turns the bytes of a page or file into provisions, links and a fingerprint. Plain Python, no Django."""

from ingestion.reading.impostors import impostor_reason, is_empty_shell
from ingestion.reading.model import (
    Block,
    Content,
    Link,
    Provision,
    Reading,
    Rules,
    RulesError,
    SelectorMissedError,
    UnreadableError,
)
from ingestion.reading.reader import READER_VERSION, read, reader_signature
from ingestion.reading.rules import check_rules

__all__ = [
    "READER_VERSION",
    "Block",
    "Content",
    "Link",
    "Provision",
    "Reading",
    "Rules",
    "RulesError",
    "SelectorMissedError",
    "UnreadableError",
    "check_rules",
    "impostor_reason",
    "is_empty_shell",
    "read",
    "reader_signature",
]
