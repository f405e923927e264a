"""The texts that DATTA holds of a norm, and what they would be with the amendments that they still lack."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby

from django.db.models import Exists, OuterRef, Q, QuerySet

from ingestion import norms
from ingestion.models import Document
from ingestion.reading.model import Provision
from ingestion.versions.snapshots import reading_of
from monitor.models.norms import Amendment, AmendmentState, DocumentNorm, Norm


def provisions_of(document: Document) -> Sequence[Provision]:
    """The text that the pass last read. It is that of a pending change, if the source shows one."""
    identity = DocumentNorm.objects.filter(document=document).select_related("snapshot").first()
    return reading_of(identity.snapshot, document.source.rules).provisions if identity and identity.snapshot else ()


def act_order(act: norms.Norm) -> tuple[date, int, str]:
    """Sorts acts from the oldest."""
    number = act.number.partition("-")[0]
    return act.signed_on or date(act.year or 1, 1, 1), int(number) if number.isdecimal() else 0, act.key or ""


def in_order(amendments: Iterable[Amendment]) -> list[Amendment]:
    return sorted(amendments, key=lambda each: (act_order(each.act_norm.value), each.position))


def each_once(amendments: QuerySet[Amendment]) -> QuerySet[Amendment]:
    """A restricted context has its own rows for an act. Whoever sees several copies of one is shown the open one."""
    same = {name: OuterRef(name) for name in ("act_norm", "norm", "kind", "target", "new_target", "text")}
    context = OuterRef("act__source__context")
    is_preferred = Q(act__source__context__restricted=False) | Q(act__source__context__lt=context)
    has_copy = Exists(Amendment.objects.filter(is_preferred, **same))
    copies = amendments.filter(has_copy, act__source__context__restricted=True)
    return amendments.exclude(pk__in=copies.order_by().values("pk"))


def effective_amendments() -> QuerySet[Amendment]:
    """Those that a text should come to show: neither struck from their act, nor of an act that has lapsed."""
    return Amendment.objects.filter(in_force=True).exclude(act_norm__stated_status=Norm.Status.LAPSED)


def lacking(document: Document | OuterRef) -> QuerySet[Amendment]:
    """The amendments that this document does not show yet."""
    return effective_amendments().filter(comparisons__document=document, comparisons__state=AmendmentState.ANNOUNCED)


def unconsolidated(document: Document) -> list[Amendment]:
    """What it lacks, from the oldest act."""
    return in_order(each_once(lacking(document)).select_related("norm", "act_norm"))


def projected_text(document: Document, on: date | None = None) -> norms.Projection | None:
    """DATTA's own, unofficial text; None when nothing is lacking. `on` leaves out what takes effect after that day."""
    due = [each for each in unconsolidated(document) if not (on and each.effective_on and each.effective_on > on)]
    acts = [[each.value for each in act] for _, act in groupby(due, key=lambda each: each.act_norm_id)]
    return norms.consolidate(provisions_of(document), acts) if acts else None
