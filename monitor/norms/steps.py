"""One step of the pass for one document: which text to read, and what it says. It holds no lock."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from django.db.models import Q, QuerySet

from ingestion import norms
from ingestion.models import Change, Document, Snapshot
from ingestion.norms.agreement import wording_key
from ingestion.versions.snapshots import reading_of
from monitor.models.norms import Bill, DocumentNorm, PendingAnalysis
from monitor.norms import bills
from monitor.norms.hints import Names, hints_for

NOTHING = norms.Analysis(None, norms.Effect(), (), (), {})


@dataclass
class Step:
    """It handles one change that is news, or else all the queued reasons before it that alert no one."""

    document: Document
    pending_ids: list[int]
    change: Change | None
    known: DocumentNorm | None
    snapshot: Snapshot | None = None
    had_bills: bool = False

    # Set by `read`:
    analysis: norms.Analysis = NOTHING
    is_from_gazette: bool = False
    proposal: bills.Proposal | None = None
    # What the change brings that the text before it did not say.
    new_amendments: Sequence[norms.Amendment] = field(default_factory=list)
    newly_proposed: Collection[str | None] = ()

    @property
    def own(self) -> norms.Norm | None:
        """The norm that the document is, when that is sure."""
        identity = self.analysis.identity
        return identity.norm if identity and identity.norm.key else None

    @property
    def amendments(self) -> list[norms.Amendment]:
        """Those that can be linked: both the act and the amended norm are sure."""
        own = self.own
        return [each for each in self.analysis.amendments if own and each.norm.key not in (None, own.key)]

    @property
    def concerns_a_norm(self) -> bool:
        is_bill = self.had_bills or bool(self.proposal and self.proposal.amended)
        return bool(self.own or is_bill or (self.known and self.known.norm_id))

    def read(self, names: Names) -> None:
        if self.snapshot is None:
            return
        is_news = self.change is not None and not self.change.withdrawal
        earlier = self.change.old_version if self.change else None
        if bills.KEY.match(self.document.key):
            self.proposal = bills.proposal_in(self.snapshot, names.known)
            if is_news and self.proposal.amended:
                proposed = bills.proposal_in(earlier.snapshot, names.known).amended if earlier else ()
                self.newly_proposed = {each.key for each in self.proposal.amended} - {each.key for each in proposed}
            return
        self.analysis = self._analyse(self.snapshot, names)
        self.is_from_gazette = "pubDate" in self.snapshot.metadata
        if is_news and self.amendments:
            # Both texts go through today's pass, so that what only a newer pass sees is no news.
            before = self._analyse(earlier.snapshot, names) if earlier else NOTHING
            is_same_act = before.identity and self.own and before.identity.norm.may_be(self.own)
            said = set(map(_meaning, before.amendments)) if is_same_act else set()
            self.new_amendments = [each for each in self.amendments if each.in_force and _meaning(each) not in said]

    def _analyse(self, snapshot: Snapshot, names: Names) -> norms.Analysis:
        provisions = reading_of(snapshot, self.document.source.rules).provisions
        return norms.analyse(provisions, hints_for(snapshot, provisions, self.known, names))


def next_steps(document_ids: Collection[int]) -> list[Step]:
    """Those that alert no one first, so that a law is known before the act that amends it is announced."""
    waiting: defaultdict[int, list[PendingAnalysis]] = defaultdict(list)
    for row in PendingAnalysis.objects.filter(document__in=document_ids).order_by("pk"):
        waiting[row.document_id].append(row)
    due = {pk: list(takewhile(lambda row: not row.change_id, rows)) or rows[:1] for pk, rows in waiting.items()}
    news = _changes().filter(pk__in=[rows[0].change_id or 0 for rows in due.values()]).select_related("old_version")
    changes = {change.document_id: change for change in news}
    documents = Document.objects.select_related("source__context").in_bulk(due)
    known = DocumentNorm.objects.in_bulk(due)
    texts = _texts(due, [change.pk for change in changes.values()])
    with_bills = set(Bill.objects.filter(document__in=due).values_list("document", flat=True))
    steps = [
        Step(documents[pk], [row.pk for row in rows], changes.get(pk), known.get(pk), texts.get(pk), pk in with_bills)
        for pk, rows in due.items()
    ]
    for step in steps:
        if step.change and step.change.status == Change.Status.REJECTED:
            step.change = None
    return sorted(steps, key=lambda step: (step.change.pk if step.change else 0, step.document.pk))


def _changes() -> QuerySet[Change]:
    return Change.objects.defer("provisions", "links", "aside")


def _texts(document_ids: Collection[int], handled: Collection[int]) -> dict[int, Snapshot]:
    """The latest text that people were told of, pending or not, short of the changes whose turn has not come."""
    later = PendingAnalysis.objects.filter(document__in=document_ids, change__isnull=False).exclude(change__in=handled)
    told = Change.objects.filter(Q(doubt="") | Q(status=Change.Status.APPLIED), document__in=document_ids)
    told = told.exclude(snapshot=None).exclude(pk__in=later.values("change"))
    latest = told.order_by("document_id", "-pk").distinct("document_id")
    chosen, rejected = {}, []
    for document_id, snapshot_id, status in latest.values_list("document", "snapshot", "status"):
        if status == Change.Status.REJECTED:
            rejected.append(document_id)
        else:
            chosen[document_id] = snapshot_id
    chosen.update(
        latest.filter(document__in=rejected, status=Change.Status.APPLIED).values_list("document", "snapshot")
    )
    snapshots = Snapshot.objects.defer("headers").in_bulk(chosen.values())
    return {document_id: snapshots[snapshot_id] for document_id, snapshot_id in chosen.items()}


def _meaning(amendment: norms.Amendment) -> tuple[object, ...]:
    return amendment.norm[:2], amendment.kind, amendment.target, amendment.new_target, wording_key(amendment.text)
