"""Name what happened to each provision."""

from collections import defaultdict
from collections.abc import Iterator

from ingestion.diff.model import Kind, ProvisionChange
from ingestion.diff.pairing import pair_units
from ingestion.diff.units import Unit, differing_units
from ingestion.diff.wordings import with_wordings_joined
from ingestion.reading.model import Provision
from ingestion.reading.structure.notes import amending_act, notes_in, revokes

_TAKES_ALONG = {(Kind.ADDED, Kind.ADDED), (Kind.REVOKED, Kind.REVOKED), (Kind.REVOKED, Kind.REMOVED)}


def provision_changes(old: list[Provision], new: list[Provision]) -> list[ProvisionChange]:
    """Return the changes to the text in force, in reading order."""
    gone, come = differing_units(old, new)
    pairs = pair_units(gone, come)
    struck_before, struck_after = _struck(old), _struck(new)
    changes = []
    for was, now in _in_order(gone, come, pairs):
        if was and now:
            changes.append(_continued(was, now))
        elif now:
            changes.append(_added(now, was_struck=now.path in struck_before))
        elif was:
            struck = struck_after.get(was.path, [])
            changes.append(_removed(was, struck if struck != struck_before.get(was.path) else []))
    return _inherit(with_wordings_joined(changes, old, new))


def whole_document(provisions: list[Provision], kind: Kind) -> list[ProvisionChange]:
    if kind is Kind.ADDED:
        return [ProvisionChange(path, article, kind, "", text) for path, article, text, live in provisions if live]
    return [ProvisionChange(path, article, kind, text, "") for path, article, text, live in provisions if live]


def parent_paths(path: str) -> Iterator[str]:
    """Yield the paths above a provision, the nearest first."""
    while path := path.rpartition(", ")[0]:
        yield path


def _struck(provisions: list[Provision]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for provision in provisions:
        if not provision.in_force:
            found[provision.path].append(provision.text)
    return found


def _in_order(gone: list[Unit], come: list[Unit], pairs: dict[Unit, Unit]) -> list[tuple[Unit | None, Unit | None]]:
    """Follow the new document, putting each lost unit after the one that came before it."""
    places = {pairs[new]: (new.gap, at) for at, new in enumerate(come) if new in pairs}
    rows: list[tuple[tuple[int, int], Unit | None, Unit | None]]
    rows = [((new.gap, at), pairs.get(new), new) for at, new in enumerate(come)]
    place = (-1, -1)
    for old in gone:
        if old not in places:
            rows.append((place if place[0] == old.gap else (old.gap, -1), old, None))
        else:
            place = places[old]
    return [(was, now) for _, was, now in sorted(rows, key=lambda row: row[0])]


def _continued(old: Unit, new: Unit) -> ProvisionChange:
    known = set(old.notes)
    fresh = [note for note in new.notes if note not in known]
    has_moved = old.words == new.words or bool(old.address and new.address and old.address != new.address)
    if new.is_revoked and not old.is_revoked and old.enacted:
        kind = Kind.REVOKED
    elif old.enacted != new.enacted:
        kind = Kind.MODIFIED
    elif has_moved:
        kind = Kind.RENUMBERED
    elif fresh and revokes(fresh[-1]) and amending_act(fresh[-1]) and not old.is_revoked and old.enacted:
        # Some publishers leave revoked wording in place, with only a note beside it.
        kind = Kind.REVOKED
    else:
        kind = Kind.ANNOTATED if old.notes != new.notes else Kind.MODIFIED
    return ProvisionChange(
        new.path, new.article, kind, old.text, new.text, _act(fresh), old.path if has_moved else None
    )


def _added(new: Unit, *, was_struck: bool) -> ProvisionChange:
    if new.is_revoked and new.address:
        kind = Kind.ANNOTATED if was_struck else Kind.REVOKED
    else:
        kind = Kind.ANNOTATED if _is_only_notes(new) else Kind.ADDED
    return ProvisionChange(new.path, new.article, kind, "", new.text, _act(new.notes))


def _removed(old: Unit, struck: list[str]) -> ProvisionChange:
    if _is_only_notes(old):
        return ProvisionChange(old.path, old.article, Kind.ANNOTATED, old.text, "")
    start = old.text[:40].partition("\n")[0]
    for text in reversed(struck[-100:]):
        if old.address or start in text:
            act = _act([note for note in notes_in(text) if revokes(note)])
            return ProvisionChange(old.path, old.article, Kind.REVOKED, old.text, "", act)
    return ProvisionChange(old.path, old.article, Kind.REMOVED, old.text, "")


def _is_only_notes(unit: Unit) -> bool:
    return bool(unit.notes) and not unit.enacted and unit.text.startswith(unit.notes[0])


def _act(notes: list[str]) -> str | None:
    return next(filter(None, map(amending_act, reversed(notes))), None)


def _inherit(changes: list[ProvisionChange]) -> list[ProvisionChange]:
    """Share the amending act among a provision and its parts, since the publisher may write the note on only one."""
    heads: dict[str, int] = {}
    families = defaultdict(list)
    for at, change in enumerate(changes):
        head = next((heads[path] for path in parent_paths(change.path) if path in heads), None)
        if head is not None and (changes[head].kind, change.kind) in _TAKES_ALONG:
            families[head].append(at)
        elif change.kind in (Kind.ADDED, Kind.REVOKED):
            heads[change.path] = at
    for head, parts in families.items():
        family = [head, *parts]
        act = next(filter(None, (changes[at].amended_by for at in family)), None)
        for at in family:
            changes[at] = changes[at]._replace(kind=changes[head].kind, amended_by=changes[at].amended_by or act)
    return changes
