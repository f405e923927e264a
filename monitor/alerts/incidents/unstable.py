"""A page that keeps flipping between two texts gets one incident, and then an alert of the text that it stays on."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Func, IntegerField, OuterRef, Subquery
from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.alerts.error_isolation import contained
from monitor.alerts.incidents.batch import IncidentBatch
from monitor.alerts.routing.matching import NEWS, is_record
from monitor.alerts.wording import advice
from monitor.models import Detection, Run, Sync
from monitor.models.alerts import Incident

WINDOW = timedelta(days=14)
FLIPS_TOLD = 3  # an amendment, its suspension and its return are all news
QUIET_TIME = timedelta(hours=1)
QUIET_SYNCS = 3
LONGEST_UNTOLD = timedelta(days=2)
GONE = "gone"


class Step(NamedTuple):
    """A change, as the fingerprints of the two texts."""

    change_id: int
    old: str
    new: str

    @property
    def texts(self) -> list[str]:
        return sorted([self.old, self.new])


def find_flips(batch: IncidentBatch, detections: Sequence[Detection]) -> tuple[set[int], list[int]]:
    """Returns the changes that only repeat a flip, and the earlier flips that must now be alerted after all."""
    # A bill that goes back and forth between two committees is news each time.
    pages = [detection for detection in detections if not (detection.change.minor or is_record(detection.change))]
    steps = _recent_steps(pages)
    batch.load(topic__in=[_topic(document_id) for document_id in steps])
    flips, owed = set(), []
    for detection in pages:
        with contained(f"Looking for a flip in change {detection.pk}"):
            history = [step for step in steps[detection.change.document_id] if step.change_id <= detection.pk]
            last, recent = history[-1], history[-FLIPS_TOLD - 1 :]
            incident = batch.open.get(_topic(detection.change.document_id))
            if incident and last.texts != incident.state["texts"]:
                owed += _untold_flip(batch, incident)
                batch.resolve(incident.topic, tell=False)
            elif incident or (len(recent) > FLIPS_TOLD and all(step.texts == last.texts for step in recent)):
                state = {"document": detection.change.document_id, "texts": last.texts, "shown": last.new}
                batch.report(_notice(detection, state if incident else state | {"told": recent[-2].new}))
                flips.add(detection.pk)
    return flips, owed


def settled(now: datetime) -> dict[str, bool]:
    """The topics of the pages whose present text is now to be told, and whether each one's incident is over."""
    since = Sync.objects.filter(connection=OuterRef("connection"), pk__gt=OuterRef("run"), aborted=False)
    quiet = since.exclude(status=Run.Status.RUNNING).exclude(detections__routed=False).order_by()
    counted = quiet.values(count=Func("pk", function="count", output_field=IntegerField()))
    flipping = Incident.objects.filter(kind=Incident.Kind.UNSTABLE, resolved_at=None).annotate(syncs=Subquery(counted))
    found = {}
    for topic, state, flipped_at, syncs, archived_at in flipping.values_list(
        "topic", "state", "seen_at", "syncs", "connection__archived_at"
    ):
        is_over = bool(archived_at) or (syncs >= QUIET_SYNCS and now - flipped_at > QUIET_TIME)
        # The wait doubles, so that a page that flips at random costs a few messages in all.
        has_waited = syncs >= 2 ** state.get("rests", 0) or now - flipped_at > LONGEST_UNTOLD
        if is_over or (has_waited and state["shown"] != state["told"]):
            found[topic] = is_over
    return found


def settle(batch: IncidentBatch) -> list[int]:
    """Resolve the incidents of pages that stopped flipping, and return the changes that nobody has been told of."""
    resting, owed = settled(batch.now), []
    for incident in batch.load(topic__in=resting):
        owed += _untold_flip(batch, incident)
        if resting[incident.topic]:
            batch.resolve(incident.topic, tell=not (incident.connection and incident.connection.archived_at))
    return owed


def _untold_flip(batch: IncidentBatch, incident: Incident) -> list[int]:
    """The last flip, unless the text that it left is the one that people were last told of."""
    state = batch.keep(incident).state
    if not incident.change_id or state["shown"] == state["told"]:
        return []
    state.update(told=state["shown"], rests=state.get("rests", 0) + 1)
    return [incident.change_id]


def _topic(document_id: int) -> str:
    return f"unstable:{document_id}"


def _recent_steps(detections: Sequence[Detection]) -> dict[int, list[Step]]:
    steps: defaultdict[int, list[Step]] = defaultdict(list)
    if not detections:
        return steps
    changes = Change.objects.filter(
        NEWS,
        document__in={detection.change.document_id for detection in detections},
        detected_at__gte=min(detection.change.detected_at for detection in detections) - WINDOW,
    )
    texts = (f"{side}snapshot__fingerprint" for side in ("old_version__", "supersedes__", ""))
    rows = changes.order_by("pk").values_list("document_id", "pk", "kind", "supersedes", *texts)
    for document_id, pk, kind, supersedes, accepted, told, new in rows:
        before = {Change.Kind.NEW: "", Change.Kind.RESTORED: GONE}.get(kind, accepted or "")
        steps[document_id].append(Step(pk, (told or GONE) if supersedes else before, new or GONE))
    return steps


def _notice(detection: Detection, state: dict[str, object]) -> Incident:
    change = detection.change
    detail = _("“%(title)s” (%(url)s) está alternando entre dois textos. Última alternância: %(summary)s") % {
        "title": change.document,
        "url": change.url,
        "summary": change.as_told.summary,
    }
    topic, run = _topic(change.document_id), detection.run
    return advice.about(run.connection, topic, Incident.Kind.UNSTABLE, detail, run=run, change=change, state=state)
