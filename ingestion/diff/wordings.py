"""A source may show two wordings of one provision, the present and the coming one, and later drop the first."""

from collections import defaultdict

from rapidfuzz.fuzz import ratio

from ingestion.diff.model import Kind, ProvisionChange
from ingestion.diff.pairing import REWORDED, SAMPLE_CHARS
from ingestion.reading.model import Provision
from ingestion.reading.structure.labels import label_of
from ingestion.reading.structure.notes import without_notes

# A label that repeats more often than this opens the entries of several lists.
MOST_WORDINGS = 3


def with_wordings_joined(
    changes: list[ProvisionChange], old: list[Provision], new: list[Provision]
) -> list[ProvisionChange]:
    """Report a provision that gained or lost a second wording as modified: it was neither added nor removed."""
    lone = [at for at, change in enumerate(changes) if change.kind in (Kind.ADDED, Kind.REMOVED)]
    if not lone:
        return changes
    paths = {changes[at].path for at in lone}
    before, after = _wordings(old, paths), _wordings(new, paths)
    joined = {
        path
        for path in before.keys() & after.keys()
        if len(before[path]) != len(after[path]) and _are_alike([*before[path], *after[path]])
    }
    joined -= {path for change in changes if change.old_path for path in (change.path, change.old_path)}
    acts = {change.path: change.amended_by for change in changes if change.amended_by}
    result, done = [], set()
    for change in changes:
        path = change.path
        if path not in joined or not {change.old, change.new} <= {"", *before[path], *after[path]}:
            result.append(change)
        elif path not in done:
            done.add(path)
            sides = "\n".join(before[path]), "\n".join(after[path])
            result.append(ProvisionChange(path, change.article, Kind.MODIFIED, *sides, acts.get(path)))
    return result


def _wordings(provisions: list[Provision], paths: set[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path, _, text, in_force in provisions:
        if in_force and path in paths and (label := label_of(text)) and path.endswith(label.name):
            found[path].append(text)
    return found


def _are_alike(texts: list[str]) -> bool:
    if len(texts) > 2 * MOST_WORDINGS:
        return False
    first, *others = (without_notes(text)[:SAMPLE_CHARS] for text in texts)
    return all(ratio(first, other) >= REWORDED for other in others)
