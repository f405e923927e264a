"""Where a link to a provision leads."""

from collections.abc import Sequence
from urllib.parse import urlencode

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.urls import reverse

from ingestion.models import Version
from ingestion.reading.model import Provision
from ingestion.reading.structure import address_of
from ingestion.reading.structure.passages import passage_holding
from ingestion.versions.snapshots import reading_of
from monitor.models.norms import AmendmentState, Comparison, Norm

TEXTS_TRIED = 3


def best_versions(norm: Norm) -> Sequence[Version]:
    """The texts held of a norm, from the one that lacks the fewest amendments."""
    lacking = Comparison.objects.filter(document=OuterRef("document"), state=AmendmentState.ANNOUNCED)
    behind = Coalesce(Subquery(lacking.values("document").annotate(total=Count("*")).values("total")), 0)
    versions = Version.objects.filter(in_force=True, document__identity__norm=norm).alias(behind=behind)
    return list(versions.order_by("behind", "-number", "pk")[:TEXTS_TRIED])


def positions_meant(provisions: Sequence[Provision], target: str) -> list[int]:
    """The provisions in force that a path takes in. One that is no address, such as a heading, is only itself."""
    address = address_of(target).settled(each.path for each in provisions)
    is_meant = address.covers if address else target.__eq__
    return [at for at, each in enumerate(provisions) if each.in_force and is_meant(each.path)]


def text_url(version: Version, target: str) -> str | None:
    """The page of this version, opened at the provision; None if it has no such provision in force."""
    provisions = reading_of(version.snapshot, version.document.source.rules).provisions
    if not (positions := positions_meant(provisions, target)):
        return None
    passage = passage_holding(provisions, provisions[positions[0]].path)
    query = {"path": passage.path if passage else "", "cited": target}
    return f"{whole_text_url(version)}&{urlencode(query)}#cited"


def whole_text_url(version: Version) -> str:
    return f"{reverse('research-text', args=[version.document_id])}?version={version.number}"
