"""Which minor changes a page or the API lists."""

from django.db.models import Q, QuerySet

from ingestion.models import Change, SharedChange


def minor_changes() -> QuerySet[Change]:
    """Leaves out the baselines that DATTA records when it reads a page anew, since the source did not change."""
    return Change.with_minor.filter(minor=True, baseline=False)


def shown_by(document_id: int) -> Q:
    """A document's own changes, and those that it shared with other pages."""
    return Q(document=document_id) | Q(pk__in=SharedChange.objects.filter(document=document_id).values("change"))
