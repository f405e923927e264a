"""Finding, in a new change, wording that a curator has already rejected."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ingestion.diff import redline
from ingestion.models import Change

MOST_PLACES = 20
LONGEST_COMPARED = 20_000  # characters; longer provisions must be equal to count


def mark_rejected_wording(changes: Sequence[Change]) -> None:
    by_document: defaultdict[int, list[Change]] = defaultdict(list)
    documents = {change.document_id for change in changes}
    for rejected in Change.objects.filter(document__in=documents, status=Change.Status.REJECTED, doubt=""):
        by_document[rejected.document_id].append(rejected)
    for change in changes:
        change.rejected_wording = rejected_wording_in(change, by_document[change.document_id])


def rejected_wording_in(change: Change, rejections: Iterable[Change]) -> list[dict[str, Any]]:
    """Each rejected change that this one repeats in whole or in part, with the first places where it does."""
    found = []
    for rejected in rejections:
        by_path: defaultdict[str, list[Mapping[str, str]]] = defaultdict(list)
        for provision in rejected.provisions:
            by_path[provision["path"]].append(provision)
        places = [new["path"] for new in change.provisions if any(_repeats(new, old) for old in by_path[new["path"]])]
        links = {(link["old"], link["new"]) for link in rejected.links}
        places += [link["text"] or link["new"] for link in change.links if (link["old"], link["new"]) in links]
        if places:
            found.append({"change": rejected.pk, "places": list(dict.fromkeys(places))[:MOST_PLACES]})
    return found


def _repeats(new: Mapping[str, str], rejected: Mapping[str, str]) -> bool:
    """Whether it makes one of the rejected edits, even among others."""
    if new["new"] == rejected["new"]:
        return bool(new["new"]) or new["old"] == rejected["old"]
    if not (new["old"] and rejected["old"]) or len(new["new"]) + len(rejected["new"]) > LONGEST_COMPARED:
        return False
    made = _edits(new)
    return any(
        kind == other and f" {text} " in f" {words} " for kind, text in _edits(rejected) for other, words in made
    )


def _edits(provision: Mapping[str, str]) -> list[tuple[str, str]]:
    """The words put in, and those taken out with nothing in their place."""
    segments = redline(provision["old"], provision["new"])
    following = [segment.kind for segment in segments[1:]] + [""]
    return [
        (kind, text.strip())
        for (kind, text), after in zip(segments, following, strict=False)
        if kind == "added" or (kind == "removed" and after != "added")
    ]
