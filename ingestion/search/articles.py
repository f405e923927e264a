"""One provision's own history, read from the versions themselves so that it is never behind."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError

from ingestion.diff import compare
from ingestion.models import Document, Version
from ingestion.reading.model import Reading
from ingestion.reading.structure import Address, AddressError, is_revoked, parse_address
from ingestion.reading.structure.passages import without_repeat
from ingestion.search.indexing import is_caught_up
from ingestion.search.models import Passage
from ingestion.search.spans import Step, steps_of
from ingestion.versions.history import text_at
from ingestion.versions.snapshots import reading_of


@dataclass
class Wording:
    """What a provision said for a while. With no text it was absent, and with no version the document was gone."""

    document: Document
    version: Version | None
    valid_from: datetime
    text: str
    provisions: list[dict[str, Any]]  # what differs from the wording before
    previously_seen_at: datetime | None
    unreadable: str = ""  # why this version says nothing about the provision
    revocation: str = ""  # what this version says, if the whole norm is out of force
    is_revoked: bool = False  # by itself, or with the norm
    valid_to: datetime | None = None


def address_named(typed: str) -> Address:
    """Parse a provision's address. Raises ValidationError."""
    try:
        return parse_address(typed)
    except AddressError as error:
        raise ValidationError(str(error)) from None


def missing_addresses(document: Document, addresses: list[Address]) -> list[Address]:
    """The addresses that the current version lacks, even as revoked text. An unreadable version lacks none."""
    reading = text_at(document).reading
    if not reading or reading.unreadable:
        return []
    return [address for address in addresses if not address.select(reading.provisions)]


def article_history(document: Document, address: Address) -> list[Wording]:
    """The wordings of a provision, newest first; empty if no version ever had it."""
    steps, rules = steps_of([document.pk])[document.pk], document.source.rules
    turns = _turning_points(document, address, steps)
    history: list[Wording] = []
    known = Reading()
    for before, (at, version) in zip([None, *steps], steps, strict=False):
        if turns is not None and at not in turns:
            continue
        whole = reading_of(version.snapshot, rules) if version else Reading()
        reading = Reading(format=whole.format, provisions=address.select(whole.provisions))
        revocation = version.snapshot.revocation if version and reading.provisions else ""
        revoked = bool(revocation) or is_revoked(reading.provisions)
        latest = history[-1] if history else Wording(document, None, at, "", [], None)
        if (reading.text, revoked, revocation) == (latest.text, latest.is_revoked, latest.revocation):
            continue
        last_seen_at = before.version.left_after if before and before.version else None
        wording = Wording(document, version, at, reading.text, [], last_seen_at, whole.unreadable, revocation, revoked)
        if version and not whole.unreadable:
            wording.provisions = compare(known, reading).as_json()["provisions"] if history else []
            known = reading
        if history:
            history[-1].valid_to = at
        history.append(wording)
    return history[::-1]


def _turning_points(document: Document, address: Address, steps: list[Step]) -> set[datetime | None] | None:
    """When the provision may have changed, if the index knows: the other versions then need not be opened."""
    if not is_caught_up(document, steps):
        return None
    rows = Passage.objects.filter(document=document).values_list("path", "valid_from", "valid_to")
    whole = address.whole
    turns = {moment for path, *interval in rows if whole.covers(without_repeat(path)) for moment in interval}
    if not turns:
        return None  # struck text has no passage
    # Revoking the whole norm may leave the provision's own passage as it was.
    said = [version.snapshot.revocation if version else "" for _at, version in steps]
    return turns | {step.at for step, now, before in zip(steps, said, ["", *said], strict=False) if now != before}
