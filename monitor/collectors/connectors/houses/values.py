"""Values of the common model, from either house's JSON."""

import re
from typing import Any

from ingestion.legislative import records
from monitor.collectors.connectors.shapes import moment_at, number_at, text_at, unexpected

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
_CPF = re.compile(r"\b\d{3}\.\d{3}\.\d{3}-\d\d\b|(C\.?P\.?F\D{0,30})\d{3}[. ]?\d{3}[. ]?\d{3}[-/. ]?\d\d\b", re.I)
_PLAIN_CHOICES = (records.YES, records.NO, records.ABSTENTION, records.OBSTRUCTION)


def id_at(data: Any, *path: str, required: bool = True) -> str:
    """Safe in an address and in a key."""
    text = text_at(data, *path, required=required)
    if text and not _ID.fullmatch(text):
        raise unexpected(*path)
    return text


def prose_at(data: Any, *path: str) -> str:
    """Free text, in which a petition may quote someone's CPF."""
    return _CPF.sub(r"\1***", text_at(data, *path))


def count_at(data: Any, *path: str) -> str:
    number = number_at(data, *path)
    return "" if number is None else str(number)


def time_at(data: Any, *path: str, required: bool = False) -> str:
    moment = moment_at(data, *path)
    if required and not moment:
        raise unexpected(*path)
    return moment.isoformat()[:19] if moment else ""


def day_at(data: Any, *path: str, required: bool = False) -> str:
    return time_at(data, *path, required=required)[:10]


def choice_of(stated: str, codes: dict[str, str]) -> tuple[str, str]:
    """A ballot's `choice` and `stated`. A code never seen before is kept as it came."""
    return (stated, "") if stated in _PLAIN_CHOICES else (codes.get(stated, records.OTHER), stated)
