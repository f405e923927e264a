"""Comparing an edition's acts with the stored ones. The reading is done here, before the transaction that stores it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from django.utils.translation import gettext as _

from ingestion.models import Change, Snapshot
from ingestion.reading import Reading, read
from ingestion.versions.recording import Comparer, History, Sighting, document_ids, histories, record
from ingestion.versions.snapshots import new_original, new_snapshot
from monitor.collectors import outbox
from monitor.collectors.connectors.cursor import ask_next_sync
from monitor.collectors.connectors.documents.listing import list_request, no_longer_listed, set_listed
from monitor.collectors.connectors.dou_acts import is_selected, place_of
from monitor.collectors.connectors.dou_routes import Listed, stored_by_the_other_route, take_over
from monitor.collectors.connectors.first_load import is_first_reading, predates_source
from monitor.collectors.connectors.inlabs.archives import Act, Edition
from monitor.collectors.protocol import ParsedPage
from monitor.models import Finding, Job

CONTENT_TYPE = "application/xml"


@dataclass
class ReadAct:
    """An act whose bytes are not the stored ones."""

    act: Act
    url: str
    reading: Reading
    comparer: Comparer
    history: History | None

    @property
    def is_different(self) -> bool:
        return not self.comparer.is_same_as(self.history.shown if self.history else None)

    def snapshot(self, job: Job) -> Snapshot:
        snapshot = new_snapshot(
            new_original(self.act.original),
            self.reading,
            job.connection.rules,
            url=job.final_url,
            captured_at=job.checked_at,
            content_type=CONTENT_TYPE,
        )
        snapshot.metadata = self.act.stated
        return snapshot


def load_edition(job: Job, edition: Edition) -> ParsedPage:
    before: dict[str, str] = dict(job.target.links or ())
    acts = list(_read_acts(job, edition))
    new = [
        Listed(each.act.key, place_of(each.act.stated, each.act.title), each.reading.text)
        for each in acts
        if not each.history
    ]
    adopted = stored_by_the_other_route(job, new)
    is_first = is_first_reading(job) and predates_source(job, job.target.hint["day"])
    sightings = {}
    for each in acts:
        key = each.act.key
        # An act that the edition already held, and that only a changed filter now selects, alerts no one.
        is_baseline = is_first or before.get(key) == each.act.sha256
        if each.history and each.history.latest:
            each.comparer.difference_from(each.history.latest.snapshot)
        elif not is_baseline:
            each.comparer.difference_from(None)
        sightings[key] = Sighting(
            0,
            each.url,
            job.checked_at,
            each.snapshot(job),
            each.reading,
            is_baseline,
            key in adopted,
            comparer=each.comparer,
        )
    now = {act.key: act.sha256 for act in edition.acts}
    if edition.errors:  # an act that could not be read must not count as withdrawn
        now = before | now
    return ParsedPage(
        links=[list(pair) for pair in sorted(now.items())],
        errors=edition.errors,
        record_changes=partial(_record, job, sightings, adopted),
        writes=[
            partial(set_listed, job.connection, now.keys(), listed=True),
            partial(set_listed, job.connection, before.keys() - now.keys(), listed=False),
        ],
    )


def compare_edition(job: Job, edition: Edition) -> ParsedPage:
    findings = [
        Finding(
            kind=Finding.Kind.DIFFERENT if each.history else Finding.Kind.MISSING,
            subject=each.url,
            detail=each.act.title,
        )
        for each in _read_acts(job, edition)
        if each.is_different
    ]
    if not edition.errors:
        left = dict(job.target.links or ()).keys() - {act.key for act in edition.acts}
        findings += no_longer_listed(job.connection, left)
    again = [list_request(job.target.url, **job.target.hint)]
    return ParsedPage(
        findings=findings,
        errors=edition.errors,
        writes=[partial(ask_next_sync, job.connection, again)] if findings else [],
    )


def _read_acts(job: Job, edition: Edition) -> Iterator[ReadAct]:
    """The selected acts that are not stored as they are. One that has no text is added to the edition's errors."""
    source = job.connection
    acts, rules = [act for act in edition.acts if is_selected(source, act.stated)], source.rules
    ids = dict(source.documents.filter(key__in=[act.key for act in acts]).values_list("key", "pk"))
    known = histories(ids.values())
    for act in acts:
        history = known.get(ids.get(act.key, 0))
        if history and history.shown and history.shown.original_id == act.sha256:
            continue
        reading = read(act.original, job.final_url, content_type=CONTENT_TYPE, rules=rules)
        if why := reading.unreadable or reading.incomplete:
            edition.errors.append(_("Matéria %(id)s: %(why)s") % {"id": act.stated["idMateria"], "why": why})
            continue
        reading.title = act.title
        url = act.page_url if act.page_url.startswith(("http://", "https://")) else job.target.url
        yield ReadAct(act, url, reading, Comparer(reading, rules), history)


def _record(job: Job, sightings: dict[str, Sighting], adopted: dict[str, int]) -> Sequence[Change]:
    source = job.connection
    take_over(adopted)
    ids = document_ids(source, {key: sighting.url for key, sighting in sightings.items()})
    hold = bool(outbox.holding([source.pk]))
    for key, sighting in sightings.items():
        sighting.document_id, sighting.hold = ids[key], hold
    record(source, list(sightings.values()))
    return [sighting.change for sighting in sightings.values() if sighting.change]
