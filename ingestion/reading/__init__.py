"""Turns the bytes of a page or file into provisions, links and a fingerprint. Plain Python, no Django."""

from importlib import import_module
from typing import TYPE_CHECKING

from ingestion.reading.model import (
    Block,
    Content,
    Link,
    Provision,
    Reading,
    Rules,
    RulesError,
    SelectorMissedError,
)

# The process that is started for each file needs none of these, and loading them would double its cost.
_LOADED_ON_USE = {
    "READER_VERSION": "reader",
    "check_rules": "rules",
    "impostor_reason": "impostors",
    "is_empty_shell": "impostors",
    "read": "reader",
    "reader_signature": "reader",
}

if TYPE_CHECKING:
    from ingestion.reading.impostors import impostor_reason, is_empty_shell
    from ingestion.reading.reader import READER_VERSION, read, reader_signature
    from ingestion.reading.rules import check_rules
else:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LOADED_ON_USE[name]}"), name)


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
    "check_rules",
    "impostor_reason",
    "is_empty_shell",
    "read",
    "reader_signature",
]
