"""A page that keeps flipping between two texts gets one notice, and a last word on where it came to rest."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.utils.translation import gettext as _

from ingestion.models import Change
from monitor.alerts.incidents import wording
from monitor.alerts.incidents.ledger import Ledger
from monitor.alerts.matching import is_record
from monitor.alerts.models import Incident
from monitor.models import Detection, Run, Sync

WINDOW = timedelta(days=14)
FLIPS_TOLD = 2  # there and back are both news
QUIET_TIME = timedelta(hours=1)
QUIET_SYNCS = 3
GONE = "gone"


class Step(NamedTuple):
    """A change, as the fingerprints of the two texts."""

    change_id: int
    old: str
    new: str

    @property
    def texts(self) -> list[str]:
        return sorted([self.old, self.new])


def sift(book: Ledger, detections: Sequence[Detection]) -> tuple[set[int], list[int]]:
    """The changes that are mere flips, and earlier flips that must now be told after all."""
    # A bill that goes back and forth between two committees is news each time.
    pages = [detection for detection in detections if not is_record(detection.change)]
    steps = _recent_steps(pages)
    book.load(topic__in=[_topic(document_id) for document_id in steps])
    flips, owed = set(), []
    for detection in pages:
        change = detection.change
        history = [step for step in steps[change.document_id] if step.change_id <= change.pk][-FLIPS_TOLD - 1 :]
        incident = book.open.get(_topic(change.document_id))
        if incident and history[-1].texts != incident.state["texts"]:
            owed += _end(book, incident, tell=False)
        elif incident or (len(history) > FLIPS_TOLD and all(step.texts == history[-1].texts for step in history)):
            flips.add(change.pk)
            state = {"document": change.document_id, "texts": history[-1].texts, "shown": history[-1].new}
            book.report(_notice(detection, state if incident else state | {"told": history[-2].new}))
    return flips, owed


def settle(book: Ledger) -> list[int]:
    """Resolve the pages that were seen to hold still; return the changes that nobody has been told of."""
    owed = []
    for incident in book.load(kind=Incident.Kind.UNSTABLE, seen_at__lt=book.now - QUIET_TIME):
        since = Sync.objects.filter(connection=incident.connection_id or 0, pk__gt=incident.run_id, aborted=False)
        if since.exclude(status=Run.Status.RUNNING)[:QUIET_SYNCS].count() == QUIET_SYNCS:
            owed += _end(book, incident, tell=True)
    return owed


def _end(book: Ledger, incident: Incident, *, tell: bool) -> list[int]:
    book.resolve(incident.topic, tell=tell)
    return [incident.change_id] if incident.change_id and incident.state["shown"] != incident.state["told"] else []


def _topic(document_id: int) -> str:
    return f"unstable:{document_id}"


def _recent_steps(detections: Sequence[Detection]) -> dict[int, list[Step]]:
    steps: defaultdict[int, list[Step]] = defaultdict(list)
    if not detections:
        return steps
    changes = Change.objects.filter(
        document__in={detection.change.document_id for detection in detections},
        detected_at__gte=min(detection.change.detected_at for detection in detections) - WINDOW,
        doubt="",
    )
    columns = ("document_id", "pk", "kind", "old_version__snapshot__fingerprint", "snapshot__fingerprint")
    for document_id, pk, kind, old, new in changes.order_by("pk").values_list(*columns):
        before = {Change.Kind.NEW: "", Change.Kind.RESTORED: GONE}.get(kind, old or "")
        steps[document_id].append(Step(pk, before, new or GONE))
    return steps


def _notice(detection: Detection, state: dict[str, object]) -> Incident:
    change = detection.change
    detail = _("“%(title)s” (%(url)s) está alternando entre dois textos. Última alternância: %(summary)s") % {
        "title": change.document,
        "url": change.url,
        "summary": change.summary,
    }
    topic, run = _topic(change.document_id), detection.run
    return wording.about(run.connection, topic, Incident.Kind.UNSTABLE, detail, run=run, change=change, state=state)
