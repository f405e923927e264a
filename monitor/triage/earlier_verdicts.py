"""The verdicts already given on the provisions that a change touches."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Q

from ingestion.models import Change
from ingestion.versions.changed_provisions import selected
from monitor.models.norms import Amendment, DocumentNorm
from monitor.triage.models import Triage

MOST_COMPARED = 100
MOST_SHOWN = 10
WHOLE = ""  # the path of a change that names no provision, such as a removal

Text = tuple[str, int]  # ("norm", id) or, for a document that is no known norm, ("document", id)
Places = dict[Text, set[str]]


class EarlierVerdict(NamedTuple):
    triage: Triage
    places: list[str]  # as the earlier change names them; empty for the whole text


def earlier_verdicts(change: Change) -> list[EarlierVerdict]:
    """The latest first. A provision is the same in any document of its norm, and in an act that amends it."""
    if not Triage.objects.filter(change__lt=change.pk).exists():
        return []
    texts = _texts_touched(change)
    norms = [pk for kind, pk in texts if kind == "norm"]
    documents = [change.document_id, *DocumentNorm.objects.filter(norm__in=norms).values_list("pk", flat=True)]
    acts = Amendment.objects.filter(norm__in=norms, announced_by__isnull=False).values("announced_by")
    near = Triage.objects.filter(Q(change__document__in=documents) | Q(change__in=acts), change__lt=change.pk)
    judged = list(near.exclude(verdict="").listed().order_by("-pk")[:MOST_COMPARED])
    if not judged:
        return []
    places = _places([change.pk, *(each.pk for each in judged)], change.pk)
    ours = {text: _Paths(paths) for text, paths in places[change.pk].items()}
    found = []
    for triage in judged:
        shared = [path for text, paths in places[triage.pk].items() if text in ours for path in ours[text].among(paths)]
        if shared:
            found.append(EarlierVerdict(triage, sorted(set(shared) - {WHOLE})))
    return found[:MOST_SHOWN]


class _Paths:
    def __init__(self, paths: set[str]) -> None:
        self._paths = paths
        self._with_parents = {each for path in paths for each in _lineage(path)}

    def among(self, others: Iterable[str]) -> list[str]:
        """Those that are one of these provisions, contain one or are inside one."""
        return [path for path in others if path in self._with_parents or not self._paths.isdisjoint(_lineage(path))]


def _lineage(path: str) -> list[str]:
    parts = path.split(", ")
    return [", ".join(parts[:length]) for length in range(len(parts) + 1)]


def _texts_touched(change: Change) -> set[Text]:
    own = DocumentNorm.objects.filter(pk=change.document_id).values_list("norm", flat=True).first()
    amended = Amendment.objects.filter(announced_by=change.pk).values_list("norm", flat=True)
    return {_text(change.document_id, own), *(("norm", pk) for pk in amended)}


def _places(change_ids: list[int], later_id: int) -> dict[int, Places]:
    """A provision that the later change renumbers goes by its former path, which is the one that was judged."""
    places: dict[int, Places] = defaultdict(lambda: defaultdict(set))
    rows = Change.objects.filter(pk__in=change_ids).values_list(
        "pk",
        "document",
        "document__identity__norm",
        selected("$[*].path"),
        selected('$[*] ? (@.old_path > "").path'),
        selected('$[*].old_path ? (@ > "")'),
    )
    for pk, document_id, norm_id, paths, renumbered, former in rows:
        named = {*paths} - {*renumbered} | {*former} if pk == later_id else {*paths}
        places[pk][_text(document_id, norm_id)] |= named or {WHOLE}
    amendments = Amendment.objects.filter(announced_by__in=change_ids)
    for pk, norm_id, target, kind in amendments.values_list("announced_by", "norm", "target", "kind"):
        if target or kind == Amendment.Kind.REVOKED:
            places[pk]["norm", norm_id].add(target)
    return places


def _text(document_id: int, norm_id: int | None) -> Text:
    return ("norm", norm_id) if norm_id else ("document", document_id)
