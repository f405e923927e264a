"""The documents that DATTA holds of each norm, and their text at a given moment."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from ingestion.models import Document, Version
from ingestion.norms.agreement import wording_in_force
from ingestion.norms.consolidation import positions_of, revoked_positions
from ingestion.reading.model import Provision
from ingestion.versions.snapshots import reading_of
from monitor.models import Connection
from monitor.models.norms import Amendment

MOST_DOCUMENTS_READ = 3


class Held(NamedTuple):
    """A document, as much of it as a subscription's filters ask about."""

    pk: int
    part_of_id: int | None
    source_id: int
    context_id: int
    norm_id: int | None


def held_documents(**conditions: object) -> list[Held]:
    columns = ("pk", "part_of", "source", "source__context", "identity__norm")
    return [Held(*row) for row in Document.objects.filter(**conditions).order_by("pk").values_list(*columns)]


def by_id(document_ids: Collection[int]) -> dict[int, Held]:
    return {each.pk: each for each in held_documents(pk__in=document_ids)}


def by_norm(norm_ids: Collection[int]) -> defaultdict[int | None, list[Held]]:
    found = defaultdict(list)
    for each in held_documents(identity__norm__in=norm_ids):
        found[each.norm_id].append(each)
    return found


class HeldTexts:
    """The amended norms as they stood when an act arrived, so that a later consolidation leaves the redline alone."""

    def __init__(self, moment: datetime, preferred: Collection[int] = ()) -> None:
        self._moment, self._preferred = moment, preferred
        self._versions: dict[int, list[Version]] = {}
        self._provisions: dict[int, list[Provision]] = {}

    def text_of(self, norm_id: int) -> Sequence[Provision]:
        """Empty when no document of the norm could be read."""
        return next(filter(None, map(self._read, self._versions_of(norm_id))), [])

    def wording_before(self, amendment: Amendment) -> str:
        """Empty for a new provision, and for a whole norm."""
        law = self.text_of(amendment.norm_id)
        if not amendment.target:
            return ""
        is_revoked = amendment.kind == Amendment.Kind.REVOKED
        positions = revoked_positions(law, amendment.value) if is_revoked else positions_of(law, amendment.target)
        return wording_in_force(law[at] for at in positions)

    def _versions_of(self, norm_id: int) -> list[Version]:
        if norm_id not in self._versions:
            versions = Version.objects.at(self._moment).filter(document__identity__norm=norm_id)
            related = versions.select_related("document__source__connection")
            self._versions[norm_id] = sorted(related, key=self._rank, reverse=True)[:MOST_DOCUMENTS_READ]
        return self._versions[norm_id]

    def _rank(self, version: Version) -> tuple[bool, bool, int, datetime]:
        """A gazette keeps the original wording for ever, and so does a page that has never changed."""
        is_gazette = version.document.source.connection.strategy == Connection.Strategy.API_CURSOR
        return version.document_id in self._preferred, not is_gazette, min(version.number, 2), version.valid_from

    def _read(self, version: Version) -> list[Provision]:
        if version.pk not in self._provisions:
            self._provisions[version.pk] = reading_of(version.snapshot, version.document.source.rules).provisions
        return self._provisions[version.pk]
