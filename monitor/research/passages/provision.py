"""One provision as a source showed it at some moment, with what is needed to read it alone."""

from dataclasses import dataclass
from typing import Any

from ingestion.models import Change
from ingestion.reading.model import Provision
from ingestion.reading.structure import Address, is_revoked
from ingestion.reading.structure.cutting import lead_in_of
from ingestion.reading.structure.passages import passage_holding, paths_above
from ingestion.search.articles import Wording, article_history
from ingestion.versions.history import TextAt


@dataclass(frozen=True)
class ProvisionAt:
    shown: TextAt
    provisions: list[Provision]  # itself and those inside it; struck ones too
    lead_in: str
    headings: tuple[str, ...]
    wording: Wording | None
    unapplied_changes: list[dict[str, Any]]

    @property
    def first(self) -> Provision:
        return next((each for each in self.provisions if each.in_force), self.provisions[0])

    @property
    def in_force(self) -> list[Provision]:
        return [each for each in self.provisions if each.in_force]

    @property
    def text(self) -> str:
        return "\n".join(each.text for each in self.in_force)

    @property
    def is_revoked(self) -> bool:
        return bool(self.shown.version and self.shown.version.snapshot.revocation) or is_revoked(self.provisions)


def provision_at(shown: TextAt, address: Address) -> ProvisionAt | None:
    """None if the text has no such provision, even as struck wording."""
    whole = reading.provisions if (reading := shown.reading) else []
    if not (own := address.select(whole)):
        return None
    first = next((each for each in own if each.in_force), own[0])
    above = paths_above(first.path)
    before = whole[: whole.index(first)]
    headings = passage.headings if (passage := passage_holding(whole, first.path)) else ()
    openings = {each.path: each.text for each in before if each.in_force and each.path in above}
    lead_in = "\n".join(lead_in_of(openings[path]) for path in above if path in openings)
    wording = next((each for each in article_history(shown.document, address) if each.valid_from <= shown.at), None)
    return ProvisionAt(shown, own, lead_in, headings, wording, unapplied_changes(shown, address))


def unapplied_changes(shown: TextAt, address: Address) -> list[dict[str, Any]]:
    """Those that the source was showing and that alter this provision, each with only that part."""
    found = []
    for change in shown.unapplied_changes:
        parts = [each for each in change.provisions if address.covers(each["path"])]
        if parts or change.kind == Change.Kind.REMOVED:
            facts = {name: getattr(change, name) for name in ("id", "kind", "status", "detected_at")}
            found.append({**facts, "provisions": parts})
    return found
