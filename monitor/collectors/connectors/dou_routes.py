"""When a source changes between the DOU's site and INLABS, each stored act keeps its document."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ingestion.models import Document, Snapshot, Version
from ingestion.versions.snapshots import reading_of
from monitor.collectors.connectors.dou_acts import Place, place_of, words
from monitor.collectors.connectors.first_load import is_first_load, is_first_reading
from monitor.models import Job

INLABS_KEY = "inlabs:"


class Listed(NamedTuple):
    key: str
    place: Place
    text: str  # all of it, or its opening


def stored_by_the_other_route(job: Job, acts: Sequence[Listed]) -> dict[str, int]:
    """Their documents, by each act's new key. A change of route starts a first load, so only that looks for them."""
    if not acts or not (is_first_load(job.run) or is_first_reading(job)):
        return {}
    stored, listed = _stored(job, acts), defaultdict(list)
    taken = set(job.connection.documents.filter(key__in=[act.key for act in acts]).values_list("key", flat=True))
    for act in acts:
        listed[act.place].append(act)
    found = {}
    for place in stored.keys() & listed.keys():
        candidates = stored[place]
        is_plain = len(candidates) == len(listed[place]) == 1
        texts = {
            pk: "" if is_plain else words(reading_of(each, job.connection.rules).text)
            for pk, each in candidates.items()
        }
        for act in listed[place]:
            same = [pk for pk, text in texts.items() if is_plain or (act.text and words(act.text) in text)]
            if len(same) == 1 and act.key not in taken:
                found[act.key] = same[0]
                del texts[same[0]]
    return found


def take_over(documents: Mapping[str, int]) -> None:
    Document.objects.bulk_update([Document(pk=pk, key=key) for key, pk in documents.items()], ["key"], batch_size=500)


def _stored(job: Job, acts: Sequence[Listed]) -> dict[Place, dict[int, Snapshot]]:
    versions = Version.objects.filter(document__source=job.connection.pk, in_force=True)
    choose = versions.exclude if acts[0].key.startswith(INLABS_KEY) else versions.filter
    others = choose(document__key__startswith=INLABS_KEY).select_related("snapshot").defer("snapshot__packed_reading")
    stored: dict[Place, dict[int, Snapshot]] = defaultdict(dict)
    for version in others.filter(snapshot__metadata__pubDate=acts[0].place.day):
        stored[place_of(version.snapshot.metadata, version.snapshot.title)][version.document_id] = version.snapshot
    return stored
