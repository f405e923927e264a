"""What is known of a document beyond its text: its address, its gazette's metadata and a curator's correction."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ingestion import norms
from ingestion.models import Snapshot
from ingestion.norms.dates import DATE, date_of
from ingestion.norms.identity import identify
from ingestion.norms.norm import BRAZIL, norm_of_urn
from ingestion.reading.model import Provision
from monitor.accounts.visibility import hidden_from, hiding
from monitor.models.norms import DocumentNorm
from monitor.norms import registry


@dataclass(frozen=True)
class Names:
    given: Mapping[str, norms.Norm] = field(default_factory=registry.given_names)
    known: Mapping[str, norms.Norm] = field(default_factory=registry.known_names)


def names_for(restricted_context_id: int | None) -> Names:
    """Those that a text is read with: the open contexts' names, and those of its own if that is restricted."""
    with hiding(hidden_from(None) - {restricted_context_id}):
        return Names()


def hints_for(
    snapshot: Snapshot, provisions: Sequence[Provision], identity: DocumentNorm | None, names: Names
) -> norms.Hints:
    stated = snapshot.metadata
    hints = norms.Hints(url=snapshot.url, is_local="territory_name" in stated)
    if "pubDate" in stated:  # the Diário Oficial da União
        day = date_of(found[0]) if (found := re.fullmatch(DATE, stated["pubDate"] or "")) else None
        issuer = stated.get("hierarchyStr") or ""
        hints = replace(hints, heading=snapshot.title, issuer=issuer, published_on=day)
    if identity and identity.corrected_at:
        norm = norm_of_urn(identity.corrected_urn)
        hints = replace(hints, norm=norm, is_no_norm=norm is None)
    # A town's "Código de Obras" is its own, whatever a national text once called by that name.
    own = identify(provisions, hints) if names.known != names.given else None
    is_national = bool(own.norm.key) and own.norm.place == BRAZIL if own else hints.site[1] is None
    return replace(hints, names=names.known if is_national else names.given)
