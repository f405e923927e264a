"""Compare two readings of a document."""

from typing import TYPE_CHECKING

from ingestion.diff.alignment import gaps
from ingestion.diff.model import Difference, Kind, LinkChange, ProvisionChange

if TYPE_CHECKING:
    from ingestion.reading import Reading


def compare(old: "Reading | None", new: "Reading | None") -> Difference:
    """Say what changed; None stands for a document that did not exist, or no longer does."""
    if old and new and (old.unreadable or new.unreadable):
        changed = old.fingerprint != new.fingerprint
        return Difference(changed, f"Arquivo alterado: {new.unreadable or old.unreadable}" if changed else "")
    before, after = ([p for p in side.provisions if p.in_force] if side else [] for side in (old, new))
    changes = []
    for gap in gaps(before, after):
        gone = before[gap.old]
        for p in after[gap.new]:
            was = next((q for q in gone if q.path == p.path), None)
            if was:
                gone.remove(was)
            kind = Kind.MODIFIED if was else Kind.ADDED
            changes.append(ProvisionChange(p.path, p.article, kind, was.text if was else "", p.text))
        changes += [ProvisionChange(p.path, p.article, Kind.REMOVED, p.text, "") for p in gone]
    was_linked, linked = ({link.url: link.text for link in side.links} if side else {} for side in (old, new))
    links = [LinkChange(text, url, "") for url, text in was_linked.items() if url not in linked]
    links += [LinkChange(text, "", url) for url, text in linked.items() if url not in was_linked]
    summary = "Altera " + "; ".join(change.path for change in changes[:5]) if changes else "Sem mudanças no texto"
    return Difference(bool(changes or links) or (old is None) != (new is None), summary, tuple(changes), tuple(links))
