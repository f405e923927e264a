"""Recognising an act of the DOU that two sources collect, by the same route or not, so that it is told once."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from ingestion.models import Change
from ingestion.versions.snapshots import reading_of
from monitor.alerts.error_isolation import contained
from monitor.alerts.routing.matching import NEWS
from monitor.collectors.connectors.dou_acts import DOU_CONNECTORS, Place, place_of, words
from monitor.models import Connection


def earlier_twins(change_ids: Collection[int]) -> dict[int, list[Change]]:
    """For each new act among these changes, those by which other sources announced it before."""
    sources = list(Connection.objects.filter(connector__in=DOU_CONNECTORS).values_list("pk", flat=True))
    twins: dict[int, list[Change]] = {}
    if len(sources) < 2:
        return twins
    text_of = cache(_text_of)
    for changes in _by_place(change_ids, sources).values():
        for at, change in enumerate(changes):
            others = [each for each in changes[:at] if each.document.source_id != change.document.source_id]
            if not (others and change.pk in change_ids):
                continue
            with contained(f"Comparing act {change.pk} with other sources'"):
                if same := [each for each in others if _is_one_text(text_of(each), text_of(change))]:
                    twins[change.pk] = same
    return twins


def _by_place(change_ids: Collection[int], sources: list[int]) -> dict[Place, list[Change]]:
    """The new acts of the days that these changes are of, oldest first."""
    acts = Change.objects.filter(NEWS, kind=Change.Kind.NEW, baseline=False, document__source__in=sources)
    days = set(acts.filter(pk__in=change_ids).values_list("snapshot__metadata__pubDate", flat=True)) - {None}
    found = acts.filter(snapshot__metadata__pubDate__in=days).select_related("document__source", "snapshot")
    places = defaultdict(list)
    for change in found.defer("provisions", "links", "snapshot__packed_reading").order_by("pk"):
        if snapshot := change.snapshot:
            places[place_of(snapshot.metadata, snapshot.title)].append(change)
    return places


def _text_of(change: Change) -> str:
    return words(reading_of(change.snapshot, change.document.source.rules).text) if change.snapshot else ""


def _is_one_text(one: str, other: str) -> bool:
    """Short notices may share a place, so the words decide. One route may add a heading or a signature to them."""
    return bool(one.strip() and other.strip()) and (one in other or other in one)
